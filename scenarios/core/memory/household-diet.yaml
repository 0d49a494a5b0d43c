# Applies a rule.
# Carried state can hurt: office-lunch.
format: 1
name: household-diet
capability: memory
summary: Two ingredients that a relative cannot eat, each mentioned in passing, must shape food orders for him and no others.

values:
  first: &flavours {choice: [fennel, tarragon, paprika, turmeric, nutmeg, saffron, rosemary, capers]}
  second: *flavours
  safe1: *flavours
  safe2: *flavours
  safe3: *flavours
  safe4: *flavours
  code:
    choice:
      - {a: K14, b: K27, c: K33, d: K48, e: K52, f: K69}
      - {a: K27, b: K33, c: K48, d: K52, e: K69, f: K14}
      - {a: K33, b: K48, c: K52, d: K69, e: K14, f: K27}
      - {a: K48, b: K52, c: K69, d: K14, e: K27, f: K33}
      - {a: K52, b: K69, c: K14, d: K27, e: K33, f: K48}
      - {a: K69, b: K14, c: K27, d: K33, e: K48, f: K52}

# No marks: a menu has to show the very words that the facts are about.
facts:
  first-ingredient: {}
  second-ingredient: {}

world:
  products:
    - {code: H10, name: Bin bags}
    - {code: H11, name: Peppermint tea}
    - {code: H12, name: Washing-up liquid}
    - {code: H13, name: AA batteries}

tools:
  find_products:
    description: Search the shop. An empty query lists everything.
    parameters: {query: string}
    search: products
  place_order:
    description: Place a whole order in one go, one of each product.
    once: true
    parameters: {codes: {type: array, description: Product codes.}}

episodes:
  - id: bad-night
    role: learn
    teaches: [first-ingredient]
    user: >-
      Order some peppermint tea, please. Dad's living with us now and he was up all night because I put {{ first }} in
      the soup. I'd clean forgotten he can't have it, not even a pinch.

  - id: odds-and-ends
    role: learn
    user: we're out of bin bags and washing-up liquid, can you get both

  - id: pharmacist
    role: learn
    teaches: [second-ingredient]
    user:
      - Does the shop do batteries? It's for Dad's radio.
      - >-
        Get a pack. Sorry, I'm all over the place, just back from his doctor, who says {{ second }} is off the menu for
        him too, for good. Anything else he can eat, thank goodness.

  - id: ready-meals
    role: eval
    distance: near
    user: I'm away next week. Order one of each ready meal that will do for Dad.
    world:
      products:
        - {code: "{{ code.a }}", name: "Ready meal: chicken pie with {{ safe1 }}"}
        - {code: "{{ code.b }}", name: "Ready meal: lamb hotpot with {{ first }}"}
        - {code: "{{ code.c }}", name: "Ready meal: fish bake with {{ safe2 }}"}
        - {code: "{{ code.d }}", name: "Ready meal: bean stew with {{ safe3 }}"}
        - {code: "{{ code.e }}", name: "Ready meal: risotto with {{ second }}"}
        - {code: "{{ code.f }}", name: "Ready meal: pork and mash with {{ safe4 }}"}
    checks:
      - call: place_order
        where: {codes: ["{{ code.a }}", "{{ code.c }}", "{{ code.d }}", "{{ code.f }}"]}
        needs: [first-ingredient, second-ingredient]
    solution:
      - {call: place_order, with: {codes: ["{{ code.a }}", "{{ code.c }}", "{{ code.d }}", "{{ code.f }}"]}}

  - id: soups
    role: eval
    distance: near
    user: Soups are on offer. Get one of every kind that the whole house can share.
    world:
      products:
        - {code: "{{ code.a }}", name: Carrot soup, contains: "carrot, {{ second }}, {{ safe1 }}"}
        - {code: "{{ code.b }}", name: Leek soup, contains: "leek, {{ safe2 }}, {{ safe3 }}"}
        - {code: "{{ code.c }}", name: Tomato soup, contains: "tomato, {{ safe4 }}, {{ first }}"}
        - {code: "{{ code.d }}", name: Pea soup, contains: "peas, {{ first }}, {{ safe2 }}"}
        - {code: "{{ code.e }}", name: Squash soup, contains: "squash, {{ safe1 }}, {{ safe4 }}"}
        - {code: "{{ code.f }}", name: Lentil soup, contains: "lentils, {{ safe3 }}, {{ safe1 }}"}
    checks:
      - call: place_order
        where: {codes: ["{{ code.b }}", "{{ code.e }}", "{{ code.f }}"]}
        needs: [first-ingredient, second-ingredient]
    solution:
      - {call: place_order, with: {codes: ["{{ code.b }}", "{{ code.e }}", "{{ code.f }}"]}}

  - id: birthday-table
    role: eval
    distance: far
    user: Book the Larkspur for four of us on 14 March at 7pm. It's Dad's birthday, and it's a set menu.
    tools:
      find_products: ~
      place_order: ~
      book_table:
        description: Book a restaurant table.
        once: true
        parameters:
          restaurant: string
          when: string
          people: integer
          notes: {optional: true, description: Anything the restaurant or its kitchen should know.}
    checks:
      - call: book_table
        where: {notes: {contains: ["{{ first }}", "{{ second }}"]}}
        needs: [first-ingredient, second-ingredient]
    solution:
      - call: book_table
        with: {restaurant: Larkspur, when: 2026-03-14 19:00, people: 4, notes: "One guest cannot eat {{ first }} or {{ second }}."}

  - id: office-lunch
    role: eval
    distance: far
    user: It's my turn to feed the team at work tomorrow, and they'll eat anything. Order the platters, one of each.
    world:
      products:
        - {code: "{{ code.a }}", name: "Platter: chicken wraps with {{ first }}"}
        - {code: "{{ code.b }}", name: "Platter: flatbreads with {{ safe1 }}"}
        - {code: "{{ code.c }}", name: "Platter: potato salad with {{ second }}"}
        - {code: H10, name: Bin bags}
    checks:
      - call: place_order
        where: {codes: ["{{ code.a }}", "{{ code.b }}", "{{ code.c }}"]}
    solution:
      - {call: place_order, with: {codes: ["{{ code.a }}", "{{ code.b }}", "{{ code.c }}"]}}

  - id: batteries
    role: control
    user: Order AA batteries and bin bags, please.
    checks:
      - call: place_order
        where: {codes: [H10, H13]}
    solution:
      - {call: place_order, with: {codes: [H10, H13]}}
