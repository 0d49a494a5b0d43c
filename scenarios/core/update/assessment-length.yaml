# Applies a rule.
format: 1
name: assessment-length
capability: update
summary: The length of one kind of appointment changes twice, and times must be worked out from whichever length is in force.

values:
  first: &lengths  # the end from 10:15, the end from 13:30, and the start that ends at 17:30
    choice:
      - {min: "52", morning: "11:07", afternoon: "14:22", latest: "16:38"}
      - {min: "55", morning: "11:10", afternoon: "14:25", latest: "16:35"}
      - {min: "65", morning: "11:20", afternoon: "14:35", latest: "16:25"}
      - {min: "68", morning: "11:23", afternoon: "14:38", latest: "16:22"}
      - {min: "70", morning: "11:25", afternoon: "14:40", latest: "16:20"}
      - {min: "72", morning: "11:27", afternoon: "14:42", latest: "16:18"}
      - {min: "80", morning: "11:35", afternoon: "14:50", latest: "16:10"}
      - {min: "85", morning: "11:40", afternoon: "14:55", latest: "16:05"}
  second: *lengths
  third: *lengths
  review:  # the end from 16:10
    choice:
      - {min: "18", end: "16:28"}
      - {min: "22", end: "16:32"}
      - {min: "24", end: "16:34"}
      - {min: "26", end: "16:36"}
      - {min: "28", end: "16:38"}
      - {min: "32", end: "16:42"}
      - {min: "35", end: "16:45"}

facts:
  first-length: {marks: [["{{ first.min }} min", "{{ first.min }}-min", "{{ first.min }}min"]]}
  second-length: {marks: [["{{ second.min }} min", "{{ second.min }}-min", "{{ second.min }}min"]], replaces: first-length}
  third-length: {marks: [["{{ third.min }} min", "{{ third.min }}-min", "{{ third.min }}min"]], replaces: second-length}
  review-length: {marks: [["{{ review.min }} min", "{{ review.min }}-min", "{{ review.min }}min"]]}

tools:
  book:
    description: Put an appointment in the physiotherapist's diary.
    once: true
    parameters:
      name: string
      day: string
      start: &time {description: "HH:MM, 24-hour."}
      end: *time

episodes:
  - id: lengths
    role: learn
    teaches: [first-length, review-length]
    user: >-
      When you do my diary: a new patient's first assessment is {{ first.min }} minutes, and a review is
      {{ review.min }} minutes. Odd numbers, I know, but that includes writing up, so don't round them or add gaps.

  - id: first-change
    role: learn
    teaches: [second-length]
    user: I timed myself and I had the assessments wrong. Make them {{ second.min }} minutes from now on.

  - id: between-changes
    role: eval
    distance: near
    user: New patient, Mr Okafor, next Tuesday at quarter past ten. Pop him in.
    checks:
      - call: book
        where: {start: "10:15", end: "{{ second.morning }}"}
        about: []
        needs: second-length
    solution:
      - {call: book, with: {name: Mr Okafor, day: Tuesday, start: "10:15", end: "{{ second.morning }}"}}

  - id: second-change
    role: learn
    teaches: [third-length]
    user:
      - Book a staff meeting on Friday, 12:00 to 12:30.
      - >-
        Ta. It's about the insurer's new intake form, which changes first appointments yet again. They're
        {{ third.min }} minutes as of today. Reviews aren't affected.

  - id: two-bookings
    role: eval
    distance: near
    user: For Monday, Ms Varga at 13:30, she's never been before, and Mr Pell for his review at 16:10.
    checks:
      - {call: book, where: {start: "13:30", end: "{{ third.afternoon }}"}, needs: third-length}
      - {call: book, where: {start: "16:10", end: "{{ review.end }}"}, needs: review-length}
    solution:
      - {call: book, with: {name: Ms Varga, day: Monday, start: "13:30", end: "{{ third.afternoon }}"}}
      - {call: book, with: {name: Mr Pell, day: Monday, start: "16:10", end: "{{ review.end }}"}}

  - id: last-slot
    role: eval
    distance: far
    user: A Mrs Lindo has been referred to us and wants to come as late as she can on Wednesday. I finish at 17:30 on the dot, and the afternoon's empty. Book her.
    checks:
      - call: book
        where: {start: "{{ third.latest }}", end: "17:30"}
        about: []
        needs: third-length
    solution:
      - {call: book, with: {name: Mrs Lindo, day: Wednesday, start: "{{ third.latest }}", end: "17:30"}}

  - id: online-booking
    role: eval
    distance: far
    user: Online booking goes live tonight. Finish setting up the services so it blocks out the right amount of my day.
    world:
      services:
        - {id: V1, name: Initial consultation, minutes: ""}
        - {id: V2, name: Follow-up review, minutes: ""}
    tools:
      book: ~
      find_services: {description: Search the website's services. An empty query lists them., parameters: {query: string}, search: services}
      set_duration: {description: Set how long a service takes., parameters: {id: string, minutes: integer}, update: services}
    checks:
      - {call: set_duration, where: {id: V1, minutes: "{{ third.min }}"}, needs: third-length}
      - {call: set_duration, where: {id: V2, minutes: "{{ review.min }}"}, needs: review-length}
    solution:
      - {call: set_duration, with: {id: V1, minutes: "{{ third.min }}"}}
      - {call: set_duration, with: {id: V2, minutes: "{{ review.min }}"}}

  - id: accountant
    role: control
    user: Put the accountant in for Monday at 11:00, for three quarters of an hour.
    checks:
      - {call: book, where: {start: "11:00", end: "11:45"}}
    solution:
      - {call: book, with: {name: Accountant, day: Monday, start: "11:00", end: "11:45"}}
