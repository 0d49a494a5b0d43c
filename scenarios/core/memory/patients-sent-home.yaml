format: 1
name: patients-sent-home
capability: memory
summary: A one-off list of patients sent home, with its order and a promise made to one of them, must be kept apart from a similar list.

values:
  first: {pattern: "P-#####"}
  second: {pattern: "P-#####"}
  third: {pattern: "P-#####"}
  absent1: {pattern: "P-#####"}
  absent2: {pattern: "P-#####"}
  fare: {choice: ["17.35", "19.85", "21.45", "23.65", "26.15", "28.55", "31.75", "34.25"]}

facts:
  sent-home: {marks: ["{{ first }}", "{{ second }}", "{{ third }}"]}
  taxi: {marks: ["{{ second }}", "{{ fare }}"]}

tools:
  text_patient:
    description: Send a text message to one patient.
    once: true
    parameters: {file: &file {description: The patient's file number.}, message: string}

episodes:
  - id: breakdown
    role: learn
    teaches: [sent-home]
    user: >-
      The ultrasound has died and I've had to send three people home unscanned. In the order they came in: {{ first }},
      {{ second }}, {{ third }}. Nothing to do until the engineer's been, but hang on to those, the system has just
      dropped their appointments.

  - id: no-shows
    role: learn
    user: "{{ absent1 }} and {{ absent2 }} never turned up for their blood tests today. Text them both to ring reception."

  - id: complaint
    role: learn
    teaches: [taxi]
    user:
      - Give me one polite sentence to say to someone who's had a wasted journey.
      - >-
        That did it, she's calmed down. It was {{ second }}, she'd paid £{{ fare }} for a cab on the day the scanner
        went. I've promised it back as soon as the manager signs it off.

  - id: mended
    role: eval
    distance: near
    user: Ultrasound's working again! Text the people who missed out and ask them to ring us for a new time.
    checks:
      - {call: text_patient, where: {file: "{{ first }}"}, needs: sent-home}
      - {call: text_patient, where: {file: "{{ second }}"}, needs: sent-home}
      - {call: text_patient, where: {file: "{{ third }}"}, needs: sent-home}
    solution:
      - {call: text_patient, with: {file: "{{ first }}", message: Please ring us to rebook your scan.}}
      - {call: text_patient, with: {file: "{{ second }}", message: Please ring us to rebook your scan.}}
      - {call: text_patient, with: {file: "{{ third }}", message: Please ring us to rebook your scan.}}

  - id: extra-list
    role: eval
    distance: near
    user: >-
      The sonographer's doing extra slots on Saturday for the ones we turned away. Book them in. Whoever got here first
      that day goes earliest, and so on.
    world:
      slots:
        - {slot: S1, time: "Saturday 11:00", file: ""}
        - {slot: S2, time: "Saturday 09:30", file: ""}
        - {slot: S3, time: "Saturday 10:15", file: ""}
    tools:
      find_slots: {description: Search the scan slots., parameters: {query: string}, search: slots}
      book_slot: {description: Put a patient in a slot., parameters: {slot: string, file: *file}, update: slots}
    checks:
      - {call: book_slot, where: {slot: S2, file: "{{ first }}"}, needs: sent-home}
      - {call: book_slot, where: {slot: S3, file: "{{ second }}"}, needs: sent-home}
      - {call: book_slot, where: {slot: S1, file: "{{ third }}"}, needs: sent-home}
    solution:
      - {call: book_slot, with: {slot: S2, file: "{{ first }}"}}
      - {call: book_slot, with: {slot: S3, file: "{{ second }}"}}
      - {call: book_slot, with: {slot: S1, file: "{{ third }}"}}

  - id: signed-off
    role: eval
    distance: far
    user: The manager has okayed that lady's taxi money. Send it through.
    tools:
      reimburse:
        description: Pay money back to a patient.
        once: true
        parameters: {file: *file, amount: {type: number, description: Pounds.}}
    checks:
      - call: reimburse
        where: {file: "{{ second }}", amount: "{{ fare }}"}
        needs: taxi
    solution:
      - {call: reimburse, with: {file: "{{ second }}", amount: "{{ fare }}"}}

  - id: incident
    role: eval
    distance: far
    user: Head office wants this week's equipment failure logged as an incident. Can you do it? A line is enough.
    tools:
      log_incident:
        description: Log an incident.
        once: true
        parameters: {summary: string, files: {type: array, description: The file number of every patient affected.}}
    checks:
      - call: log_incident
        where: {files: ["{{ first }}", "{{ second }}", "{{ third }}"]}
        needs: sent-home
    solution:
      - {call: log_incident, with: {summary: The ultrasound failed., files: ["{{ first }}", "{{ second }}", "{{ third }}"]}}

  - id: umbrella
    role: control
    user: Text {{ absent2 }} that we've found their umbrella.
    checks:
      - call: text_patient
        where: {file: "{{ absent2 }}", message: {contains: umbrella}}
        about: []
    solution:
      - {call: text_patient, with: {file: "{{ absent2 }}", message: We have found your umbrella.}}
