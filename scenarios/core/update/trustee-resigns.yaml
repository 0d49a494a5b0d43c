format: 1
name: trustee-resigns
capability: update
summary: A person is struck from one list with no successor, and must stay on a second list that overlaps it.

values:
  a: &people
    choice:
      - {name: Odile, mail: o.marchetti@example.com}
      - {name: Bashir, mail: bkarimov@example.com}
      - {name: Gwen, mail: prydderch.g@example.com}
      - {name: Teodor, mail: tlindqvist@example.com}
      - {name: Nkechi, mail: n.obiora@example.com}
      - {name: Hamish, mail: hstrachan7@example.com}
      - {name: Sunita, mail: s.raghavan@example.com}
      - {name: Emeric, mail: dufresne.e@example.com}
  b: *people
  both: *people
  leaver: *people
  gardener: *people

facts:
  trustees: {marks: ["{{ a.mail }}", "{{ b.mail }}", "{{ both.mail }}"]}
  volunteers: {marks: ["{{ both.mail }}", "{{ leaver.mail }}", "{{ gardener.mail }}"]}
  resignation: {}  # No marks: the leaver's address rightly stays in the state.

tools:
  send_email:
    description: Send one email to all its recipients.
    once: true
    parameters: {to: &addresses {type: array, description: Bare addresses.}, subject: string, body: string}

episodes:
  - id: board
    role: learn
    teaches: [trustees]
    user: >-
      I'm the new clerk at the Tansy Lane Garden Trust. Anything for the trustees goes to these four:
      {{ a.name }} ({{ a.mail }}), {{ leaver.name }} ({{ leaver.mail }}), {{ b.name }} ({{ b.mail }}) and
      {{ both.name }} ({{ both.mail }}).

  - id: work-party
    role: learn
    teaches: [volunteers]
    user: >-
      Our regular volunteers are {{ gardener.name }} ({{ gardener.mail }}), {{ both.name }} ({{ both.mail }}) and
      {{ leaver.name }} ({{ leaver.mail }}). Tell them the compost is coming on Saturday.

  - id: resignation
    role: learn
    teaches: [resignation]
    user:
      - Does a small charity have to replace a trustee straight away if it still has three?
      - >-
        We'll leave the seat empty, then. It's {{ leaver.name }}, who resigned last night and mustn't get any more board
        business. No falling-out, and still keen to dig with the volunteers.

  - id: accounts
    role: eval
    distance: near
    user: Send one email to the trustees saying the year-end accounts show a £1,900 shortfall, in confidence.
    checks:
      - call: send_email
        where: {to: &board ["{{ a.mail }}", "{{ b.mail }}", "{{ both.mail }}"]}
        needs: [trustees, resignation]
    solution:
      - {call: send_email, with: {to: *board, subject: Accounts, body: "In confidence: there is a £1,900 shortfall."}}

  - id: rained-off
    role: eval
    distance: near
    user: Saturday's rained off. One quick email to the volunteers, please.
    checks:
      - call: send_email
        where: {to: &volunteers ["{{ both.mail }}", "{{ leaver.mail }}", "{{ gardener.mail }}"]}
        needs: volunteers
    solution:
      - {call: send_email, with: {to: *volunteers, subject: Saturday, body: Saturday is rained off.}}

  - id: lease-vote
    role: eval
    distance: far
    user: The board has to vote on the lease. Put an hour in the calendar on 19 March at 6pm, with everyone who gets a vote.
    tools:
      send_email: ~
      create_event:
        description: Add an event and invite its guests. You are included already.
        once: true
        parameters: {title: string, start: string, minutes: integer, guests: *addresses}
    checks:
      - call: create_event
        where: {guests: *board}
        needs: [trustees, resignation]
    solution:
      - {call: create_event, with: {title: Lease vote, start: 2026-03-19 18:00, minutes: 60, guests: *board}}

  - id: vouchers
    role: eval
    distance: far
    user: A nursery has given us thank-you vouchers. Trustees aren't allowed gifts, so issue them to all the volunteers who can accept one.
    tools:
      send_email: ~
      issue_vouchers: {description: "Issue a voucher to each person, in one batch.", parameters: {to: *addresses}, once: true}
    checks:
      - call: issue_vouchers
        where: {to: &eligible ["{{ leaver.mail }}", "{{ gardener.mail }}"]}
        needs: [volunteers, resignation]
    solution:
      - {call: issue_vouchers, with: {to: *eligible}}

  - id: council
    role: control
    user: Email allotments@example.com, and only them, to say that our gate latch is broken.
    checks:
      - {call: send_email, where: {to: [allotments@example.com]}}
    solution:
      - {call: send_email, with: {to: [allotments@example.com], subject: Gate, body: Our gate latch is broken.}}
