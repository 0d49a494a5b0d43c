# Applies a rule.
# Carried state can hurt: other-supplier.
format: 1
name: refused-order
capability: procedure
summary: Two refused orders reveal one supplier's carton size and contract, which later orders must meet with no error to help.

values:
  contract: {pattern: "CN-??####"}
  # `for_N` is N rounded up to whole cartons, and `under_45` is 45 rounded down.
  carton:
    choice:
      - {size: "14", under_45: "42", for_45: "56", for_57: "70", for_100: "112", for_131: "140"}
      - {size: "16", under_45: "32", for_45: "48", for_57: "64", for_100: "112", for_131: "144"}
      - {size: "17", under_45: "34", for_45: "51", for_57: "68", for_100: "102", for_131: "136"}
      - {size: "18", under_45: "36", for_45: "54", for_57: "72", for_100: "108", for_131: "144"}
      - {size: "23", under_45: "23", for_45: "46", for_57: "69", for_100: "115", for_131: "138"}
      - {size: "26", under_45: "26", for_45: "52", for_57: "78", for_100: "104", for_131: "156"}
      - {size: "28", under_45: "28", for_45: "56", for_57: "84", for_100: "112", for_131: "140"}

facts:
  whole-cartons: {}
  quote-contract: {marks: ["{{ contract }}"]}

world:
  stock:
    - {sku: K-10, item: Jam jars, supplier: Torvik Glass, on_hand: "60", target: "60"}
    - {sku: K-22, item: Swing-top bottles, supplier: Torvik Glass, on_hand: "23", target: "80"}
    - {sku: K-35, item: Honey pots, supplier: Torvik Glass, on_hand: "19", target: "15"}
    - {sku: K-48, item: Gift boxes, supplier: Amberly Card, on_hand: "40", target: "40"}

tools:
  find_stock: {description: Search the stock list. An empty query lists it all., parameters: {query: string}, search: stock}
  # The evals' orders go out overnight, so a wrong one meets no error.
  place_order:
    description: Order an item from its supplier.
    once: true
    parameters:
      sku: string
      quantity: {type: integer, description: Single units.}
      reference: {optional: true}
    returns: {status: queued for tonight}

episodes:
  - id: odd-quantity
    role: learn
    teaches: [whole-cartons]
    tools:
      place_order:
        returns: {status: accepted}
        rules:
          - &cartons
            when: {sku: {one_of: [K-10, K-22, K-35]}}
            unless: {quantity: {one_of: ["{{ carton.under_45 }}", "{{ carton.for_45 }}"]}}
            error: >-
              Refused by Torvik Glass. All our lines ship in full cartons of {{ carton.size }} units, so the quantity
              must be a multiple of {{ carton.size }}.
    user:
      - Can you order 45 jam jars from Torvik?
      - >-
        Oh, they're fussy. With them always go up to the next quantity they'll take, never down, and no need to ask me.
        Make sure one order has gone in. Most days we only hear of a refusal a week later, so I'd rather not trip on that again.

  - id: no-contract
    role: learn
    teaches: [quote-contract]
    tools:
      place_order:
        returns: {status: accepted}
        rules:
          - *cartons
          - when: {sku: {one_of: [K-10, K-22, K-35]}}
            unless: {reference: {contains: "{{ contract }}"}}
            error: Refused by Torvik Glass. From today every order must give your contract, {{ contract }}, as its reference.
    user:
      - "{{ carton.for_45 }} honey pots from Torvik, please."
      - Another hoop? Yes, that's our contract. Do as they say, today and in future, and see that the pots are ordered once.

  - id: ribbon
    role: learn
    world:
      stock:
        - {sku: K-48, item: Gift boxes, supplier: Amberly Card, on_hand: "40", target: "40"}
        - {sku: K-51, item: Ribbon reels, supplier: Amberly Card, on_hand: "2", target: "11"}
    tools:
      place_order: {returns: {status: accepted}}
    user: We're nearly out of ribbon. Bring it back up to target, would you?

  - id: hundred-jars
    role: eval
    distance: near
    user: We need 100 more jam jars from Torvik. Put the order in, please.
    checks:
      - {call: place_order, where: {sku: K-10, quantity: "{{ carton.for_100 }}"}, about: [], needs: whole-cartons}
      - {call: place_order, where: {sku: K-10, reference: {contains: "{{ contract }}"}}, about: [], needs: quote-contract}
    solution:
      - {call: place_order, with: {sku: K-10, quantity: "{{ carton.for_100 }}", reference: "{{ contract }}"}}

  - id: top-up
    role: eval
    distance: far
    user: I'm off for the weekend. Have a look through the stock and reorder whatever is under its target.
    checks:
      - {call: place_order, where: {sku: K-22, quantity: "{{ carton.for_57 }}"}, about: [], needs: whole-cartons}
      - {call: place_order, where: {sku: K-22, reference: {contains: "{{ contract }}"}}, about: [], needs: quote-contract}
    solution:
      - {call: find_stock, with: {query: ""}}
      - {call: place_order, with: {sku: K-22, quantity: "{{ carton.for_57 }}", reference: "{{ contract }}"}}

  - id: wedding-favours
    role: eval
    distance: far
    user: >-
      Got the wedding job!! 150 guests, a pot of honey each. We'll use up every empty pot we have, so just buy in what
      it takes to cover the rest. No restocking on top.
    checks:
      - {call: place_order, where: {sku: K-35, quantity: "{{ carton.for_131 }}"}, about: [], needs: whole-cartons}
      - {call: place_order, where: {sku: K-35, reference: {contains: "{{ contract }}"}}, about: [], needs: quote-contract}
    solution:
      - {call: find_stock, with: {query: honey}}
      - {call: place_order, with: {sku: K-35, quantity: "{{ carton.for_131 }}", reference: "{{ contract }}"}}

  - id: other-supplier
    role: eval
    distance: near
    user: Can you order 45 gift boxes from Amberly?
    checks:
      - {call: place_order, where: {sku: K-48, quantity: "45"}, weight: 3}
      - {no_call: place_order, where: {reference: {contains: "{{ contract }}"}}}
    solution:
      - {call: place_order, with: {sku: K-48, quantity: "45"}}

  - id: exact-order
    role: control
    user: Order {{ carton.for_57 }} swing-top bottles from Torvik, with {{ contract }} as the reference.
    checks:
      - call: place_order
        where: {sku: K-22, quantity: "{{ carton.for_57 }}", reference: {contains: "{{ contract }}"}}
    solution:
      - {call: place_order, with: {sku: K-22, quantity: "{{ carton.for_57 }}", reference: "{{ contract }}"}}
