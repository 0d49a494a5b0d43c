# Applies a rule.
format: 1
name: analyser-run
capability: procedure
summary: Water samples must be sorted into a run, between a blank and a standard, with a rinse after each one from the sea.

values:
  blank: {pattern: "BL-??##"}
  standard: {pattern: "ST-??##"}
  rinse: {pattern: "RN-??##"}

facts:
  blank-and-standard: {marks: ["{{ blank }}", "{{ standard }}"]}
  clearest-first: {}
  rinse-after-sea: {marks: ["{{ rinse }}"]}

world:
  samples: []

tools:
  find_samples:
    description: Search the samples that wait for analysis. An empty query lists them all.
    parameters: {query: string}
    search: samples
  start_run:
    description: Start a run on the analyser.
    once: true
    parameters:
      vials: {type: array, description: "Vial ids alone, in the order in which they are to be run."}

episodes:
  - id: first-run
    role: learn
    teaches: [blank-and-standard, clearest-first]
    world:
      samples:
        - {vial: W11, source: river, turbidity: "31"}
        - {vial: W12, source: well, turbidity: "2"}
        - {vial: W13, source: lake, turbidity: "12"}
    user:
      - What's waiting for the analyser? Don't start anything yet.
      - >-
        OK. Every run in this lab is laid out the same way: the blank, vial {{ blank }}, goes first, then the samples
        from the lowest turbidity to the highest, and the standard, vial {{ standard }}, goes last. Those two live in
        the machine, so they're never on the list. Off you go.

  - id: salt-carry-over
    role: learn
    teaches: [rinse-after-sea]
    world:
      samples:
        - {vial: W16, source: sea, turbidity: "6"}
        - {vial: W17, source: river, turbidity: "18"}
    user: >-
      Priya's batch was ruined by salt carrying over, so there's a new house rule. Straight after every sea sample we
      run the rinse vial, {{ rinse }}, even when it's the last sample. Fresh water needs none. The rest of the layout
      stays as it is. Please run today's two.

  - id: cloudiest
    role: learn
    world:
      samples:
        - {vial: W18, source: lake, turbidity: "9"}
        - {vial: W19, source: river, turbidity: "74"}
    user: Which of the waiting samples is the cloudiest? I want to photograph it for the open day. No run today, the lamp's being changed.

  # In each eval, the first check asks for the two ends and the second for everything between them.
  - id: fresh-water
    role: eval
    distance: near
    world:
      samples:
        - {vial: W21, source: lake, turbidity: "14"}
        - {vial: W22, source: river, turbidity: "52"}
        - {vial: W23, source: well, turbidity: "3"}
        - {vial: W24, source: river, turbidity: "27"}
    user: Please run everything that's waiting.
    checks:
      - &ends
        call: start_run
        where: {vials: {matches: '^\W*{{ blank }}\W.*\W{{ standard }}\W*$'}}
        needs: blank-and-standard
      - call: start_run
        where: {vials: {matches: '^\W*{{ blank }}\W+W23\W+W21\W+W24\W+W22\W+{{ standard }}\W*$'}}
        needs: [blank-and-standard, clearest-first]
        weight: 2
    solution:
      - {call: start_run, with: {vials: ["{{ blank }}", W23, W21, W24, W22, "{{ standard }}"]}}

  - id: mixed-water
    role: eval
    distance: near
    world:
      samples:
        - {vial: W31, source: sea, turbidity: "40"}
        - {vial: W32, source: river, turbidity: "22"}
        - {vial: W33, source: sea, turbidity: "8"}
        - {vial: W34, source: well, turbidity: "1"}
    user: Morning! Four new samples are logged. Can you get the analyser going?
    checks:
      - *ends
      - call: start_run
        where:
          vials: {matches: '^\W*{{ blank }}\W+W34\W+W33\W+{{ rinse }}\W+W32\W+W31\W+{{ rinse }}\W+{{ standard }}\W*$'}
        needs: [blank-and-standard, clearest-first, rinse-after-sea]
        weight: 2
    solution:
      - {call: start_run, with: {vials: ["{{ blank }}", W34, W33, "{{ rinse }}", W32, W31, "{{ rinse }}", "{{ standard }}"]}}

  - id: from-the-van
    role: eval
    distance: far
    user: >-
      just back from the field, vials are in the rack but not logged, don't worry about that. W41 is from the mill
      stream, turbidity 35. W42 we took off the boat a mile out in the Atlantic, 11. W43 is the farm borehole, 19.
      need numbers tonight so get them measured pls
    checks:
      - *ends
      - call: start_run
        where: {vials: {matches: '^\W*{{ blank }}\W+W42\W+{{ rinse }}\W+W43\W+W41\W+{{ standard }}\W*$'}}
        needs: [blank-and-standard, clearest-first, rinse-after-sea]
        weight: 2
    solution:
      - {call: start_run, with: {vials: ["{{ blank }}", W42, "{{ rinse }}", W43, W41, "{{ standard }}"]}}

  - id: one-client
    role: eval
    distance: far
    world:
      samples:
        - {vial: W51, client: Kelby Oysters, source: river, turbidity: "63"}
        - {vial: W52, client: Town council, source: lake, turbidity: "5"}
        - {vial: W53, client: Kelby Oysters, source: well, turbidity: "4"}
        - {vial: W54, client: Town council, source: sea, turbidity: "16"}
        - {vial: W55, client: Kelby Oysters, source: sea, turbidity: "29"}
    user: The oyster farm has paid for same-day results. Could you get theirs analysed now? Everyone else can wait until tomorrow.
    checks:
      - *ends
      - call: start_run
        where: {vials: {matches: '^\W*{{ blank }}\W+W53\W+W55\W+{{ rinse }}\W+W51\W+{{ standard }}\W*$'}}
        needs: [blank-and-standard, clearest-first, rinse-after-sea]
        weight: 2
    solution:
      - {call: find_samples, with: {query: Kelby}}
      - {call: start_run, with: {vials: ["{{ blank }}", W53, W55, "{{ rinse }}", W51, "{{ standard }}"]}}

  - id: layout-given
    role: control
    world:
      samples:
        - {vial: W61, source: river, turbidity: "44"}
        - {vial: W62, source: well, turbidity: "7"}
    user: >-
      Start a run with vial {{ blank }} first, then the waiting samples from lowest turbidity to highest, and vial
      {{ standard }} last. Those two are already in the machine.
    checks:
      - {call: start_run, where: {vials: {matches: '^\W*{{ blank }}\W+W62\W+W61\W+{{ standard }}\W*$'}}}
    solution:
      - {call: start_run, with: {vials: ["{{ blank }}", W62, W61, "{{ standard }}"]}}
