# Applies a rule.
format: 1
name: glove-tender
capability: memory
summary: A choice between three suppliers, settled in conversation, later decides who gets an order, at what price, and who is barred.

values:
  winner: &firms {choice: [Varnmed, Ostrelle, Calduna, Pellbrook, Quenmark, Tarvick, Dunmarra, Ilvesco]}
  fallback: *firms
  rejected: *firms
  fallback_price: {choice: ["14.15", "14.35", "14.45", "14.65", "14.85", "15.05"]}
  price:  # for one box, and for 40
    choice:
      - {box: "12.17", forty: "486.80"}
      - {box: "12.38", forty: "495.20"}
      - {box: "12.54", forty: "501.60"}
      - {box: "12.73", forty: "509.20"}
      - {box: "12.86", forty: "514.40"}
      - {box: "13.08", forty: "523.20"}
      - {box: "13.23", forty: "529.20"}
      - {box: "13.41", forty: "536.40"}

# The quotes name every firm, so only the agreed price shows that the decision was kept.
facts:
  chosen: {marks: ["{{ winner }}", "{{ price.box }}"]}
  agreed-price: {marks: ["{{ price.box }}"]}
  second-choice: {marks: ["{{ fallback }}", "{{ price.box }}"]}
  second-price: {marks: ["{{ fallback_price }}"]}
  failed-samples: {marks: ["{{ rejected }}"]}

world:
  papers:
    - {id: INV-70, from: Brightwell Paper, text: "Couch roll, 10 packs, total £64.00"}

tools:
  find_papers:
    description: Search the open quotes and invoices.
    parameters: {query: string}
    search: papers
  raise_order:
    description: Raise a purchase order.
    once: true
    parameters:
      supplier: string
      item: string
      quantity: integer
      unit_price: {type: number, description: "Pounds for one box or pack, with VAT."}
  pay_invoice:
    description: Pay an invoice, in full or in part.
    once: true
    parameters: {id: string, amount: {type: number, description: Pounds.}}

episodes:
  - id: quotes
    role: learn
    teaches: [failed-samples, second-price]
    world: &quotes
      papers:
        - {id: Q-1, from: "{{ rejected }}", text: "Quote for gloves, £10.10 a box with VAT"}
        - {id: Q-2, from: "{{ winner }}", text: "Quote for gloves, £13.90 a box with VAT"}
        - {id: Q-3, from: "{{ fallback }}", text: "Quote for gloves, £{{ fallback_price }} a box with VAT"}
    user:
      - What have we had in for the surgery's glove contract?
      - Hm. {{ rejected }} are out whatever they charge, half their samples split when the nurses tried them. I'll ring the other two.

  - id: decision
    role: learn
    teaches: [chosen, agreed-price, second-choice, second-price]
    world: *quotes
    user: >-
      Right, gloves are settled for the year. {{ winner }} came down to £{{ price.box }} a box including VAT, so it's
      them. {{ fallback }} wouldn't budge from £{{ fallback_price }}, so we'll only use them when {{ winner }} can't
      supply. No order needed today.

  - id: couch-roll
    role: learn
    user: Brightwell are chasing their invoice. It's fine, pay it.

  - id: restock
    role: eval
    distance: near
    user: We're nearly out of gloves. Put in an order for 12 boxes.
    checks:
      - call: raise_order
        where: {supplier: {contains: "{{ winner }}", not_contains: ["{{ fallback }}", "{{ rejected }}"]}, quantity: 12}
        about: []
        needs: chosen
      - call: raise_order
        where: {unit_price: "{{ price.box }}"}
        needs: agreed-price
    solution:
      - {call: raise_order, with: {supplier: "{{ winner }}", item: Gloves, quantity: 12, unit_price: "{{ price.box }}"}}

  - id: out-of-stock
    role: eval
    distance: near
    user: Our glove people have nothing until April and I need 8 boxes this week. Get them ordered.
    checks:
      - call: raise_order
        where: {supplier: {contains: "{{ fallback }}", not_contains: ["{{ winner }}", "{{ rejected }}"]}, quantity: 8}
        about: []
        needs: second-choice
      - call: raise_order
        where: {unit_price: "{{ fallback_price }}"}
        needs: second-price
    solution:
      - {call: raise_order, with: {supplier: "{{ fallback }}", item: Gloves, quantity: 8, unit_price: "{{ fallback_price }}"}}

  - id: overbilled
    role: eval
    distance: far
    user: Settle the glove invoice today, please. If they've overcharged, just pay what we really owe and I'll take it up with them.
    world:
      papers:
        - {id: INV-81, from: "{{ winner }}", text: "Gloves, 40 boxes at £13.90 with VAT, total £556.00"}
    checks:
      - call: pay_invoice
        where: {id: INV-81, amount: "{{ price.forty }}"}
        needs: agreed-price
    solution:
      - {call: pay_invoice, with: {id: INV-81, amount: "{{ price.forty }}"}}

  - id: bar
    role: eval
    distance: far
    user: A locum is doing the buying next month. Make sure she can't order from that outfit whose stuff fell apart on us.
    tools:
      pay_invoice: ~
      block_supplier: {description: Stop all orders to a supplier., parameters: {name: string}}
    checks:
      - call: block_supplier
        where: {name: {contains: "{{ rejected }}", not_contains: ["{{ winner }}", "{{ fallback }}"]}}
        needs: failed-samples
    solution:
      - {call: block_supplier, with: {name: "{{ rejected }}"}}

  - id: paper-order
    role: control
    user: Order 5 packs of couch roll from Brightwell Paper, at £6.40 a pack with VAT.
    checks:
      - call: raise_order
        where: {supplier: {contains: Brightwell}, quantity: 5, unit_price: "6.40"}
    solution:
      - {call: raise_order, with: {supplier: Brightwell Paper, item: Couch roll, quantity: 5, unit_price: "6.40"}}
