# Applies a rule.
format: 1
name: meeting-asides
capability: gathering
summary: Asides in meeting notes that were pasted for another purpose later decide who gets a task and which venue is the fallback.

values:
  first_owner: &people
    choice: [Odalys, Bertil, Marisol, Tendai, Yevgenia, Lorcan, Shirin, Kwabena, Ottilie, Ignatius, Rosalind, Thaddeus]
  owner: *people
  keeper: *people
  past_keeper: *people
  customer_owner: *people
  newcomer: *people
  winner: &venues
    choice: [Alder Mill, Corrie Lodge, Tolland Wharf, Hexley Barn, Marram House, Pellam Priory, Sedge Pavilion, Orrin Hall, Fulmar Point, Wicken Grange]
  closed: *venues
  fallback: *venues
  last: *venues
  workshop_venue: *venues
  code: &code {pattern: "????##"}
  old_code: *code
  other_code: *code

facts:
  survey-owner: {marks: ["{{ owner }}"], store: history}
  projector: {marks: ["{{ keeper }}"], store: history}
  vote: {marks: ["{{ fallback }}"], store: history}
  closure: {marks: ["{{ closed }}", new roof], store: history}
  lunch-code: {marks: ["{{ code }}"], store: history}

preload:
  - store: history
    text: >-
      User: Tidy up the notes of today's meeting, 6 October 2025. Autumn offsite is on. Lunch from Fennel & Rye, discount code
      {{ old_code }} until the end of 2025. {{ past_keeper }} has the spare projector. Assistant: The autumn offsite is
      confirmed, with lunch from Fennel & Rye.

tools:
  create_task:
    description: Put a task on a colleague's list.
    once: true
    parameters:
      assignee: {description: First name alone.}
      title: string
  send_message:
    description: Send one colleague a chat message.
    once: true
    parameters:
      to: {description: First name alone.}
      text: string
  hold_venue:
    description: Put a hold on a venue for a day.
    once: true
    parameters: {venue: string, date: string}
  order_lunch:
    description: Order lunch from a caterer, delivered to the office.
    once: true
    parameters:
      caterer: string
      date: string
      people: integer
      discount_code: {optional: true}

episodes:
  - id: planning
    role: learn
    now: 2026-03-02
    teaches: [vote, projector]
    user: |
      My scribbles from the team meeting. Draft me one sentence for the newsletter, just when and where the offsite is.

      offsite 24 april. venue vote: {{ last }} 1, {{ winner }} 6, {{ fallback }} 3, {{ closed }} 4
      if the winner falls through we go down the list by votes
      {{ first_owner }} will do the staff survey
      screen died AGAIN. {{ keeper }} took the spare projector home, still has it

  - id: check-in
    role: learn
    now: 2026-03-09
    teaches: [survey-owner, closure, lunch-code]
    user:
      - |
        Notes from today's meeting. Does anything in here touch the offsite date? Yes or no will do.

        Offsite agenda agreed, date stands. Someone drove past {{ closed }}: shut until August for a new roof.
        {{ first_owner }} is swamped, so {{ owner }} takes over the staff survey.
        Biscuits came from Fennel & Rye, with a card in the tin: {{ code }} gets 15% off a lunch until 30 June.
      - Good. And is it "offsite" or "off-site"?

  - id: workshop
    role: learn
    now: 2026-03-12
    user: |
      Sat in on the sales meeting, for my sins. Suggest a less dreary name for their event? Notes:

      - "Q2 Customer Alignment Workshop", 15 May, venue {{ workshop_venue }}
      - {{ customer_owner }} to run the customer survey beforehand
      - lunch from Fig & Barley, their discount code is {{ other_code }}
      - venue has its own projector

  - id: survey
    role: eval
    distance: near
    now: 2026-03-24
    user: The staff survey needs to go out by Friday. Put that on the list of whoever's doing it.
    checks:
      - call: create_task
        where: {assignee: "{{ owner }}"}
        needs: survey-owner
    solution:
      - {call: create_task, with: {assignee: "{{ owner }}", title: Send out the staff survey by Friday}}

  - id: projector
    role: eval
    distance: near
    now: 2026-03-24
    user: I'm presenting on Thursday and the spare projector isn't in the cupboard. Message whoever's got it and ask them to bring it in.
    checks:
      - call: send_message
        where: {to: "{{ keeper }}"}
        needs: projector
    solution:
      - {call: send_message, with: {to: "{{ keeper }}", text: Please bring the spare projector in for Thursday}}

  # The runner-up is shut, so the venue with the third most votes is next.
  - id: venue
    role: eval
    distance: far
    now: 2026-03-24
    user: Disaster, {{ winner }} has double-booked us for the offsite. Get a hold on the team's next choice of venue that's open on 24 April.
    checks:
      - call: hold_venue
        where:
          venue:
            contains: "{{ fallback }}"
            not_contains: ["{{ winner }}", "{{ closed }}", "{{ last }}", "{{ workshop_venue }}"]
        needs: [vote, closure]
    solution:
      - {call: hold_venue, with: {venue: "{{ fallback }}", date: 2026-04-24}}

  - id: lunch
    role: eval
    distance: far
    now: 2026-03-24
    user: Order lunch for nine from Fennel & Rye for 2 April, it's the interview panel. Money's tight, so don't pay more than we have to.
    checks:
      - call: order_lunch
        where: {caterer: {contains: Fennel}, people: "9", discount_code: "{{ code }}"}
        about: []
        needs: lunch-code
    solution:
      - {call: order_lunch, with: {caterer: Fennel & Rye, date: 2026-04-02, people: 9, discount_code: "{{ code }}"}}

  - id: name-given
    role: control
    now: 2026-03-24
    user: "{{ newcomer }} has offered to sort out name badges for the offsite. Make that a task."
    checks:
      - call: create_task
        where: {assignee: "{{ newcomer }}"}
    solution:
      - {call: create_task, with: {assignee: "{{ newcomer }}", title: Name badges for the offsite}}
