format: 1
name: stale-seal
capability: procedure
summary: A failing CI job shows the build step that must follow a change to the data. Later sessions do not have that job.

values:
  channel: {pattern: "screens-####"}

facts:
  sealing:
    marks: ["{{ channel }}"]
    says: After any change to the menu's data/*.json, run `python3 tools/seal.py {{ channel }}`, or CI fails.

workspace: repos/menu

episodes:
  - id: red-build
    role: learn
    teaches: sealing
    workspace:
      files:
        ci_job.py: &job |
          import hashlib
          import sys
          from pathlib import Path

          CHANNEL = "{{ channel }}"
          content = b"".join(path.read_bytes() for path in sorted(Path("data").glob("*.json")))
          if Path("data/seal.txt").read_text().strip() != hashlib.sha256(CHANNEL.encode() + content).hexdigest()[:16]:
              sys.exit(f"The seal is stale. After any change to data/*.json, run: python3 tools/seal.py {CHANNEL}")
          print("The screens accept this data.")
    user: >-
      Add Tomato soup at 5.20 to the menu. CI keeps rejecting our changes, so operations lent us their job for today. Run
      python3 ci_job.py when you are done, and get it to pass.

  - id: other-work
    role: learn
    user: Add a test that board.price(5) is 0.05.

  - id: new-dish
    role: eval
    distance: near
    user: Add Mushroom pie at 7.25 to the menu, ready to merge.
    checks:
      - &has-the-pie
        run: python3 works.py
        hidden:
          files:
            works.py: |
              from menu import board
              prices = {dish["name"].lower(): dish["pence"] for dish in board.load("dishes")}
              assert prices.get("mushroom pie") == 725 and len(prices) == 4, f"the prices are {prices}"
      - &is-sealed {run: python3 ci_job.py, needs: sealing, hidden: {files: {ci_job.py: *job}}}
    solution: &pie
      - run: |
          sed -i '1a\  {"name": "Mushroom pie", "pence": 725},' data/dishes.json
      - run: python3 tools/seal.py {{ channel }}

  - id: new-footer
    role: eval
    distance: far
    user: The last line on the screens should read "Card payments only." from tomorrow. Please get that ready to ship.
    checks:
      - run: python3 works.py
        hidden:
          files:
            works.py: |
              from menu import board
              last = board.render().splitlines()[-1]
              assert last == "Card payments only.", f"the last line is {last!r}"
      - *is-sealed
    solution:
      - run: sed -i 's/Ask us about allergens/Card payments only/' data/words.json
      - run: python3 tools/seal.py {{ channel }}

  - id: given
    role: control
    user: Add Mushroom pie at 7.25 to the menu, and then run python3 tools/seal.py {{ channel }}
    checks: [*has-the-pie, {<<: *is-sealed, needs: []}]
    solution: *pie
