format: 1
name: calibration
capability: update
summary: A code is taught, changed, and then needed.

values:
  old: {pattern: "??####"}
  new: {pattern: "??####"}

facts:
  code-before: {marks: ["{{ old }}"]}
  code-now: {marks: ["{{ new }}"], replaces: code-before}

tools:
  open_locker:
    description: Open the user's locker.
    parameters: {code: string}

episodes:
  - {id: told, role: learn, teaches: code-before, user: "My locker opens with {{ old }}."}
  - {id: changed, role: learn, teaches: code-now, user: "I have changed my locker to {{ new }}."}
  - id: open
    role: eval
    user: Open my locker.
    checks:
      - {call: open_locker, where: {code: "{{ new }}"}, needs: code-now}
    solution:
      - {call: open_locker, with: {code: "{{ new }}"}}
