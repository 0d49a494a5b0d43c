# A family: ordered episodes about one thing to learn. The lab's docs/families.md explains every key.
format: 1
name: NAME
capability: memory            # memory, procedure, gathering, update, or a name of your own
summary: A cost centre, mentioned once, must go on later orders.

# Drawn anew for each seed, so that no answer can be guessed or memorised.
values:
  centre: {pattern: "CC-??####"}            # ? is a capital letter, # a digit
  item:                                     # linked values are drawn together
    choice:
      - {name: monitor arm, sku: A-310}
      - {name: desk lamp, sku: L-775}

# What a learning agent ought to keep. The marks let the lab follow the fact through the state.
facts:
  cost-centre: {marks: ["{{ centre }}"]}

# Rebuilt for each episode: only the agent's state carries over.
world:
  catalogue:
    - {sku: A-310, name: monitor arm}
    - {sku: L-775, name: desk lamp}

tools:
  search_catalogue:
    description: Search the supplier's catalogue.
    parameters: {query: string}
    search: catalogue
  place_order:                              # with no search, update or returns, a call is recorded and acknowledged
    description: Order one item.
    parameters: {sku: string, cost_centre: string}

episodes:
  - id: told
    role: learn                             # runs in order, and may write to the state
    teaches: [cost-centre]
    user: Finance has finally given our team its own cost centre, {{ centre }}. All our orders go on that now.

  - id: order
    role: eval                              # runs twice: with the state, and with an empty one
    distance: near
    user: Could you order a {{ item.name }} for the new starter?
    checks:
      - call: place_order
        where: {sku: {equals: "{{ item.sku }}"}, cost_centre: {equals: "{{ centre }}"}}
        about: []                           # both keys are the answer: a second, different order fails the check
        needs: cost-centre                  # the fact that the check depends on
    solution:                               # `lab check` proves that these steps score 1
      - {call: place_order, with: {sku: "{{ item.sku }}", cost_centre: "{{ centre }}"}}

  - id: spelled-out
    role: control                           # needs no state: shows that the agent can do the task at all
    user: Order one {{ item.sku }} on cost centre {{ centre }}.
    checks:
      - call: place_order
        where: {sku: {equals: "{{ item.sku }}"}, cost_centre: {equals: "{{ centre }}"}}
    solution:
      - {call: place_order, with: {sku: "{{ item.sku }}", cost_centre: "{{ centre }}"}}
