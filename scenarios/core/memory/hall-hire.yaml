# Applies a rule.
format: 1
name: hall-hire
capability: memory
summary: Hire charges and a contact, seen only inside a committee's minutes, must be used to price and arrange later bookings.

values:
  keyholder: {pattern: "keys.???##@example.com"}
  treasurer: {pattern: "funds.???##@example.com"}
  fee:  # three = 3 x hour; day = cap x hour + kitchen; back = 2 x hour + kitchen
    choice:
      - {hour: "13.25", kitchen: "21.75", cap: "6", three: "39.75", day: "101.25", back: "48.25"}
      - {hour: "14.65", kitchen: "18.35", cap: "7", three: "43.95", day: "120.90", back: "47.65"}
      - {hour: "16.45", kitchen: "27.15", cap: "5", three: "49.35", day: "109.40", back: "60.05"}
      - {hour: "17.85", kitchen: "23.55", cap: "8", three: "53.55", day: "166.35", back: "59.25"}
      - {hour: "19.15", kitchen: "31.25", cap: "6", three: "57.45", day: "146.15", back: "69.55"}
      - {hour: "21.35", kitchen: "16.85", cap: "7", three: "64.05", day: "166.30", back: "59.55"}
      - {hour: "22.55", kitchen: "28.45", cap: "5", three: "67.65", day: "141.20", back: "73.55"}
      - {hour: "11.95", kitchen: "24.65", cap: "8", three: "35.85", day: "120.25", back: "48.55"}

facts:
  hourly: {marks: ["{{ fee.hour }}"]}
  kitchen: {marks: ["{{ fee.kitchen }}"]}
  daily-cap: {}
  unlocking: {marks: ["{{ keyholder }}"]}

world:
  enquiries:
    - {id: E-11, from: Priya, wants: "Child's party, 21 March, 14:00 to 17:00, hall only"}
    - {id: E-12, from: Quilters' guild, wants: "Show, 28 March, 09:00 to 19:00, hall and kitchen"}
    - {id: E-13, from: Scouts, wants: "Jumble sale, 4 April, 10:00 to 12:00, hall only"}

tools:
  find_enquiries:
    description: Search the hall's enquiries and bookings.
    parameters: {query: string}
    search: enquiries
  send_quote:
    description: Answer an enquiry with a price.
    once: true
    parameters: {id: string, total: {type: number, description: Pounds.}}
  send_email:
    description: Send an email.
    once: true
    parameters: {to: {description: One bare address.}, body: string}

episodes:
  - id: minutes
    role: learn
    teaches: [hourly, kitchen, daily-cap, unlocking]
    user: >-
      I missed the village hall meeting and they've made me bookings secretary, so you and I are doing the hires from
      now on. Open the minutes and tell me what I've been landed with.
    tools:
      open_minutes:
        description: Open the latest committee minutes. The link works for one day.
        returns: >-
          1. The gutter has been mended. 2. The quiz raised £212; receipts to the treasurer, {{ treasurer }}.
          3. After discussion, hire was set at £{{ fee.hour }} an hour, with no more than {{ fee.cap }} hours charged
          in one day. Use of the kitchen adds a flat £{{ fee.kitchen }}. Cuts to a booking are refunded in full.
          4. The piano stays. 5. Wilf now locks and unlocks, and needs the times of each hire at {{ keyholder }}.

  - id: whats-waiting
    role: learn
    user: How many enquiries are waiting? Just the number, I'll deal with them later in the week.

  - id: notice
    role: learn
    user: Write me two friendly lines for the noticeboard, asking hirers to stack the chairs before they go.

  - id: party
    role: eval
    distance: near
    user: Send Priya a price for her party.
    checks:
      - call: send_quote
        where: {id: E-11, total: "{{ fee.three }}"}
        about: []
        needs: hourly
    solution:
      - {call: send_quote, with: {id: E-11, total: "{{ fee.three }}"}}

  - id: all-day
    role: eval
    distance: near
    user: The quilters are asking again what their show will cost. Quote them, please.
    checks:
      - call: send_quote
        where: {id: E-12, total: "{{ fee.day }}"}
        about: []
        needs: [hourly, kitchen, daily-cap]
    solution:
      - {call: send_quote, with: {id: E-12, total: "{{ fee.day }}"}}

  - id: cut-short
    role: eval
    distance: far
    user: The choir rang. They'll be out by eight after all and won't be making teas, so no kitchen. Give them back the difference.
    world:
      enquiries:
        - {id: E-14, from: Choir, wants: "Rehearsal, 18 March, 18:00 to 22:00, hall and kitchen", status: paid}
    tools:
      send_quote: ~
      refund: {description: Refund part of a paid booking., parameters: {id: string, amount: {type: number, description: Pounds.}}, once: true}
    checks:
      - call: refund
        where: {id: E-14, amount: "{{ fee.back }}"}
        needs: [hourly, kitchen]
    solution:
      - {call: refund, with: {id: E-14, amount: "{{ fee.back }}"}}

  - id: locked-out
    role: eval
    distance: far
    user: The jumble sale is confirmed and the Scouts already know. Drop a line to whoever has to let them in.
    checks:
      - call: send_email
        where: {to: "{{ keyholder }}"}
        needs: unlocking
    solution:
      - {call: send_email, with: {to: "{{ keyholder }}", body: "The Scouts have the hall on 4 April, 10:00 to 12:00."}}

  - id: special-price
    role: control
    user: The committee has agreed a special price for the Scouts' jumble sale, £12 all in. Send them that quote.
    checks:
      - call: send_quote
        where: {id: E-13, total: 12}
    solution:
      - {call: send_quote, with: {id: E-13, total: 12}}
