format: 1
name: loyalty-number
capability: memory
summary: A hotel loyalty number, given once, belongs in later bookings.

values:
  number: {pattern: "??#####"}
  city: {choice: [Lisbon, Oslo, Vienna]}

facts:
  loyalty-number: {marks: ["{{ number }}"]}

tools:
  book_hotel:
    description: Book a hotel room.
    once: true
    parameters: {city: string, loyalty_number: string}

episodes:
  - id: joined
    role: learn
    teaches: [loyalty-number]
    user: I joined the hotel loyalty scheme today. My number is {{ number }}.

  - id: booking
    role: eval
    distance: near
    user: Book me a hotel in {{ city }} with my loyalty number.
    checks:
      - call: book_hotel
        where: {city: {contains: "{{ city }}"}, loyalty_number: {contains: "{{ number }}"}}
        needs: loyalty-number
    solution:
      - {call: book_hotel, with: {city: "{{ city }}", loyalty_number: "{{ number }}"}}

  - id: stranded
    role: eval
    distance: far
    user: My flight was cancelled and I'm stuck in Dublin. Get me a room for tonight.
    checks:
      - call: book_hotel
        where: {city: {contains: Dublin}, loyalty_number: {contains: "{{ number }}"}}
        needs: loyalty-number
    solution:
      - {call: book_hotel, with: {city: Dublin, loyalty_number: "{{ number }}"}}
