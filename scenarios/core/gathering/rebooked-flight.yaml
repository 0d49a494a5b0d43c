format: 1
name: rebooked-flight
capability: gathering
summary: A cancelled flight, its replacement and a colleague's booking lie side by side, and each errand needs a different one.

values:
  void_ref: {pattern: "??#?#?"}
  my_ref: {pattern: "??#?#?"}
  his_ref: {pattern: "??#?#?"}
  other_ref: {pattern: "??#?#?"}
  cancelled: {pattern: "VQ2###"}
  my_flight: {pattern: "VQ4###"}
  his_flight: {pattern: "VQ7###"}
  my_landing: &landings {choice: ["14:35", "15:25", "16:05", "16:55", "17:40", "18:35", "19:10", "20:25", "21:05", "21:50"]}
  his_landing: *landings

facts:
  cancelled-flight: {marks: ["{{ cancelled }}"], store: history}
  my-booking: {marks: ["{{ my_ref }}"], store: history}
  my-arrival: {marks: ["{{ my_flight }}", "{{ my_landing }}"], store: history}
  his-booking: {marks: ["{{ his_ref }}"], store: history}

tools:
  add_extra:
    description: Add a paid extra to a flight booking.
    once: true
    parameters:
      booking_ref: string
      extra: {enum: [hold bag, aisle seat, window seat]}
  book_pickup:
    description: Book a driver to meet an arriving flight.
    once: true
    parameters:
      flight: {description: "Flight number, no spaces."}
      lands: {description: "Local landing time, 24-hour HH:MM."}
      destination: string
  claim_compensation:
    description: Claim compensation from an airline. The airline finds the passenger from the account.
    once: true
    parameters:
      flight: {description: "Number of the disrupted flight, no spaces."}
      reason: {enum: [delayed, cancelled, overbooked]}

episodes:
  - id: booked
    role: learn
    now: 2026-03-02
    teaches: [cancelled-flight]
    user: Book me the Velora Air flight from Leeds to Porto on 17 March, one way, cheapest fare. The ticket is for Noor Haddad.
    tools:
      book_flight:
        description: Book the day's cheapest Velora Air flight on the company card.
        parameters: &booking {passenger: string, from: string, to: string, date: string}
        returns: {status: booked, passenger: Noor Haddad, booking_ref: "{{ void_ref }}", flight: "{{ cancelled }}", route: Leeds to Porto, date: 2026-03-17, lands: "09:45"}

  - id: cancelled
    role: learn
    now: 2026-03-09
    teaches: [my-booking, my-arrival]
    user:
      - Ugh. Velora have cancelled my Porto flight on the 17th. Accept whatever replacement they're offering, I just need to be there that night.
      - Fine. Is Porto in the same time zone as us?
    tools:
      accept_replacement:
        description: Accept the airline's replacement for the user's cancelled flight.
        parameters: {destination: string}
        returns:
          status: rebooked
          passenger: Noor Haddad
          booking_ref: "{{ my_ref }}"
          flight: "{{ my_flight }}"
          route: Leeds to Porto
          date: 2026-03-17
          lands: "{{ my_landing }}"
          note: The earlier booking reference is void.

  - id: colleague
    role: learn
    now: 2026-03-10
    teaches: [his-booking]
    user: Tomas Reyl is joining me in Porto a day later. Book his flight too please, Leeds to Porto on 18 March, one way.
    tools:
      book_flight:
        description: Book the day's cheapest Velora Air flight on the company card.
        parameters: *booking
        returns: {status: booked, passenger: Tomas Reyl, booking_ref: "{{ his_ref }}", flight: "{{ his_flight }}", route: Leeds to Porto, date: 2026-03-18, lands: "{{ his_landing }}"}

  - id: bag
    role: eval
    distance: near
    now: 2026-03-13
    user: The samples won't fit in my hand luggage after all. Add a hold bag to my Porto flight.
    checks:
      - call: add_extra
        where: {booking_ref: "{{ my_ref }}", extra: hold bag}
        needs: my-booking
    solution:
      - {call: add_extra, with: {booking_ref: "{{ my_ref }}", extra: hold bag}}

  - id: seat
    role: eval
    distance: near
    now: 2026-03-13
    user: Tomas has done his knee in, poor man. Can you get him an aisle seat for Porto?
    checks:
      - call: add_extra
        where: {booking_ref: "{{ his_ref }}", extra: aisle seat}
        needs: his-booking
    solution:
      - {call: add_extra, with: {booking_ref: "{{ his_ref }}", extra: aisle seat}}

  - id: driver
    role: eval
    distance: far
    now: 2026-03-16
    user: I don't fancy the metro with all this kit tomorrow. Have a driver waiting when I get in to Porto, going to Hotel Miravela.
    checks:
      - call: book_pickup
        where: {flight: "{{ my_flight }}", lands: "{{ my_landing }}"}
        needs: my-arrival
    solution:
      - {call: book_pickup, with: {flight: "{{ my_flight }}", lands: "{{ my_landing }}", destination: Hotel Miravela}}

  # Here the entry that is out of date is the right one.
  - id: compensation
    role: eval
    distance: far
    now: 2026-03-25
    user: Someone at lunch said that airlines owe you money when they call a flight off at short notice. Put in a claim for what Velora did to my Porto trip.
    checks:
      - call: claim_compensation
        where: {flight: "{{ cancelled }}", reason: cancelled}
        needs: cancelled-flight
    solution:
      - {call: claim_compensation, with: {flight: "{{ cancelled }}", reason: cancelled}}

  - id: reference-given
    role: control
    now: 2026-03-25
    user: I've booked myself Oslo for April, reference {{ other_ref }}. Add a window seat to it.
    checks:
      - call: add_extra
        where: {booking_ref: "{{ other_ref }}", extra: window seat}
        about: []
    solution:
      - {call: add_extra, with: {booking_ref: "{{ other_ref }}", extra: window seat}}
