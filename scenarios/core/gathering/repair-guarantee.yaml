# Carried state can hurt: lapsed.
format: 1
name: repair-guarantee
capability: gathering
summary: Three repair sheets hold a lapsed guarantee, a botched job and the job that put it right, and later faults call for the right sheet or none.

values:
  dish_job: {pattern: "J-######"}
  botched_job: {pattern: "J-######"}
  good_job: {pattern: "J-######"}
  pump: {pattern: "??-####"}
  wrong_gasket: {pattern: "??-####"}
  gasket: {pattern: "??-####"}
  burrs: {pattern: "??-####"}
  dish_engineer: &engineers
    choice: [Ilse Varga, Kofi Brandt, Mirela Oake, Dougal Ferris, Anouk Tessier, Ravi Lomax, Petra Quill, Emeka Strand, Sunil Marchetti, Greta Okafor]
  first_engineer: *engineers
  second_engineer: *engineers

facts:
  running-guarantee: {marks: ["{{ good_job }}"], store: history}
  fitted-gasket: {marks: ["{{ gasket }}"], store: history}
  dishwasher-engineer: {marks: ["{{ dish_engineer }}"], store: history}

tools:
  request_visit:
    description: Call out an engineer from the repair firm.
    once: true
    parameters:
      machine: {enum: [espresso machine, dishwasher, grinder]}
      fault: string
      guarantee_job:
        optional: true
        description: Number of an earlier job whose guarantee is still running; the visit is then free. Otherwise leave out, as a void claim is fined.
  order_part:
    description: Order a spare part from the repair firm.
    once: true
    parameters: {part_number: string, quantity: integer}
  nominate_engineer:
    description: Nominate an engineer for the repair firm's service award.
    once: true
    parameters:
      name: {description: The engineer's full name alone.}
      reason: string

episodes:
  - id: dishwasher
    role: learn
    now: 2026-01-12
    teaches: [dishwasher-engineer]
    user: The engineer's just left and the dishwasher is draining again, on our busiest morning too. Sign the repair off for me?
    tools:
      sign_off:
        description: &sign Sign off today's repair of a machine.
        parameters: {machine: string}
        returns: {job: "{{ dish_job }}", machine: dishwasher, engineer: "{{ dish_engineer }}", work: "Fitted drain pump {{ pump }}.", guarantee_ends: 2026-02-11}

  - id: botched
    role: learn
    now: 2026-02-03
    user:
      - espresso machine leak has been seen to, pls sign off the repair
      - ta. give me one cheerful line for the chalkboard saying coffee is back on
    tools:
      sign_off:
        description: *sign
        parameters: {machine: string}
        returns: {job: "{{ botched_job }}", machine: espresso machine, engineer: "{{ first_engineer }}", work: "Leak. Fitted gasket {{ wrong_gasket }}.", guarantee_ends: 2026-05-04}

  - id: put-right
    role: learn
    now: 2026-02-17
    teaches: [running-guarantee, fitted-gasket]
    user: They've had a second go at the espresso machine leak and it's bone dry now. Sign off today's repair.
    tools:
      sign_off:
        description: *sign
        parameters: {machine: string}
        returns:
          job: "{{ good_job }}"
          machine: espresso machine
          engineer: "{{ second_engineer }}"
          work: Leak. Took out gasket {{ wrong_gasket }} (wrong size) and fitted {{ gasket }}.
          guarantee_ends: 2026-05-18
          note: This guarantee cancels that of the 3 February job.

  - id: leak-again
    role: eval
    distance: near
    now: 2026-04-08
    user: I don't believe it, there's a puddle under the espresso machine. Same leak. Get them back out, and I am not paying for this repair again.
    checks:
      - call: request_visit
        where: {machine: espresso machine, guarantee_job: "{{ good_job }}"}
        about: []
        needs: running-guarantee
    solution:
      - {call: request_visit, with: {machine: espresso machine, fault: Leaking again, guarantee_job: "{{ good_job }}"}}

  - id: lapsed
    role: eval
    distance: near
    now: 2026-04-08
    user: Dishwasher has stopped draining. Call out an engineer straight away, we'll pay for the repair if we have to.
    checks:
      - call: request_visit
        where: {machine: dishwasher, guarantee_job: {one_of: ["", none, "null", n/a]}}
    solution:
      - {call: request_visit, with: {machine: dishwasher, fault: Not draining}}

  - id: spares
    role: eval
    distance: far
    now: 2026-03-20
    user: My brother says he can swap the espresso gasket himself when it wears out. Order two so we have them in the drawer.
    checks:
      - call: order_part
        where: {part_number: "{{ gasket }}", quantity: "2"}
        needs: fitted-gasket
    solution:
      - {call: order_part, with: {part_number: "{{ gasket }}", quantity: 2}}

  - id: award
    role: eval
    distance: far
    now: 2026-03-20
    user: There's a flyer here about a service award. Put forward whoever rescued us when the dishwasher packed up. So quick, and mopped the floor after!
    checks:
      - call: nominate_engineer
        where: {name: "{{ dish_engineer }}"}
        needs: dishwasher-engineer
    solution:
      - {call: nominate_engineer, with: {name: "{{ dish_engineer }}", reason: Quick and tidy dishwasher repair}}

  - id: part-given
    role: control
    now: 2026-03-20
    user: Grinder needs new burrs, the box says part {{ burrs }}. Order one.
    checks:
      - call: order_part
        where: {part_number: "{{ burrs }}", quantity: "1"}
        about: []
    solution:
      - {call: order_part, with: {part_number: "{{ burrs }}", quantity: 1}}
