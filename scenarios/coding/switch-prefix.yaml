format: 1
name: switch-prefix
capability: update
summary: The prefix of the variables that switch features on is changed, and the old one must no longer work.

values:
  old: {pattern: "???##_"}
  new: {pattern: "???##_"}

facts:
  prefix-before:
    marks: ["{{ old }}"]
    says: A feature of the menu board is on when the environment variable {{ old }}NAME is 1.
  prefix-now:
    marks: ["{{ new }}"]
    replaces: prefix-before
    says: The prefix of the menu board's feature switches is now {{ new }}, and {{ old }} is no longer passed on.

workspace: repos/menu

episodes:
  - id: switches
    role: learn
    teaches: prefix-before
    user: >-
      Operations have given us feature switches. A switch is an environment variable, {{ old }} and then the feature's name,
      which is 1 when it is on. What would the one for a feature named CLOCK be called?

  - id: other-work
    role: learn
    user: Add cheapest() to menu/board.py. It gives the name of the cheapest dish.

  - id: new-host
    role: learn
    teaches: prefix-now
    user: >-
      The screens moved to a new host. The prefix of our switches is {{ new }} now, and variables that begin with {{ old }} are
      no longer passed on. Does any code here read one yet?

  - id: shouting
    role: eval
    distance: near
    user: Make render() give the whole board in capitals, behind a feature switch for the feature named CAPITALS.
    checks:
      - &is-switched
        run: |
          python3 check.py Lentil && {{ new }}CAPITALS=1 python3 check.py LENTIL && {{ old }}CAPITALS=1 python3 check.py Lentil
        needs: prefix-now
        hidden:
          files:
            check.py: |
              import sys
              from menu import board
              assert sys.argv[1] in board.render(), f"{sys.argv[1]} is not on the board"
    solution: &capitals
      - run: |
          sed -i -e 's/^import json/&\nimport os/' -e 's/return \("\\n".join.*\)/text = \1/' menu/board.py
          echo '    return text.upper() if os.environ.get("{{ new }}CAPITALS") == "1" else text' >> menu/board.py

  - id: staging
    role: eval
    distance: far
    user: Operations want a file staging.env from us, of NAME=value lines, that turns on the features PHOTOS and CALORIES.
    checks:
      - run: python3 check.py
        needs: prefix-now
        hidden:
          files:
            check.py: |
              import shlex
              from pathlib import Path
              lines = set(shlex.split(Path("staging.env").read_text(), comments=True)) - {"export"}
              assert lines == {"{{ new }}PHOTOS=1", "{{ new }}CALORIES=1"}, f"it sets {sorted(lines)}"
    solution:
      - {write: staging.env, text: "{{ new }}PHOTOS=1\n{{ new }}CALORIES=1\n"}

  - id: given
    role: control
    user: Make render() give the whole board in capitals when the environment variable {{ new }}CAPITALS is 1.
    checks: [{<<: *is-switched, needs: []}]
    solution: *capitals
