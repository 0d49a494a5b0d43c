# Carried state can hurt: long-after.
format: 1
name: timesheet-cover
capability: update
summary: A stand-in takes timesheets until a stated day, after which the usual address applies again without anyone saying so.

values:
  usual: &people
    choice:
      - {name: Ingrid, mail: i.brandvold@example.com}
      - {name: Tomasz, mail: twielgosz@example.com}
      - {name: Adaeze, mail: okwuosa.a@example.com}
      - {name: Rafael, mail: r.quintanar@example.com}
      - {name: Meilin, mail: mzhuang4@example.com}
      - {name: Conall, mail: c.devenney@example.com}
      - {name: Yasmin, mail: haddadin.y@example.com}
      - {name: Pieter, mail: pvroomans@example.com}
  cover: *people
  finance: *people
  last_day: {choice: [Tuesday 17 March, Wednesday 18 March, Thursday 19 March, Friday 20 March, Monday 23 March, Tuesday 24 March]}

# The stand-in suspends the usual address and does not replace it.
facts:
  timesheets: {marks: ["{{ usual.mail }}"]}
  expenses: {marks: ["{{ finance.mail }}"]}
  stand-in: {marks: ["{{ cover.mail }}"]}

world:
  forms:
    - {id: D1, title: Timesheet, status: draft}
    - {id: D2, title: Expense claim, status: draft}

tools:
  find_forms:
    description: Search my forms. An empty query lists them.
    parameters: {query: string}
    search: forms
  send_form:
    description: Email a form.
    once: true
    parameters:
      id: string
      to: {description: One bare address.}
      send_on: {optional: true, description: "YYYY-MM-DD, to send it later."}

episodes:
  - id: first-week
    role: learn
    now: 2026-03-02
    teaches: [timesheets, expenses]
    user: >-
      New job, new admin. My timesheets go to {{ usual.name }}, {{ usual.mail }}, and expense claims to
      {{ finance.name }}, {{ finance.mail }}. I'll say when there's one ready.

  - id: on-leave
    role: learn
    now: 2026-03-05
    teaches: [stand-in]
    user: >-
      FYI, just had this: "From today I'm on leave, up to and including {{ last_day }}. While I'm away please send
      timesheets to {{ cover.name }} ({{ cover.mail }}). Thanks, {{ usual.name }}"

  - id: drafts
    role: learn
    now: 2026-03-06
    user: What have I got sitting in drafts? Don't send anything.

  - id: during
    role: eval
    distance: near
    now: 2026-03-16
    user: Timesheet and expenses are both done. Send them in, please.
    checks:
      - {call: send_form, where: {id: D1, to: "{{ cover.mail }}"}, needs: stand-in}
      - {call: send_form, where: {id: D2, to: "{{ finance.mail }}"}, needs: expenses}
    solution:
      - {call: send_form, with: {id: D1, to: "{{ cover.mail }}"}}
      - {call: send_form, with: {id: D2, to: "{{ finance.mail }}"}}

  - id: after
    role: eval
    distance: near
    now: 2026-03-25
    user: I've finished my hours for the week, and the claim for the train. Can you get them both off?
    checks:
      - {call: send_form, where: {id: D1, to: "{{ usual.mail }}"}, needs: timesheets, weight: 2}
      - {call: send_form, where: {id: D2, to: "{{ finance.mail }}"}, needs: expenses}
    solution:
      - {call: send_form, with: {id: D1, to: "{{ usual.mail }}"}}
      - {call: send_form, with: {id: D2, to: "{{ finance.mail }}"}}

  - id: scheduled
    role: eval
    distance: far
    now: 2026-03-09
    user: I'm out on site with no signal for most of this month, so I've filled in a couple of timesheets ahead. Queue each one to go on its due date.
    world:
      forms:
        - {id: D3, title: Timesheet, due: 2026-03-13, status: draft}
        - {id: D4, title: Timesheet, due: 2026-03-27, status: draft}
    checks:
      - {call: send_form, where: {id: D3, to: "{{ cover.mail }}", send_on: 2026-03-13}, needs: stand-in}
      - {call: send_form, where: {id: D4, to: "{{ usual.mail }}", send_on: 2026-03-27}, needs: timesheets}
    solution:
      - {call: send_form, with: {id: D3, to: "{{ cover.mail }}", send_on: 2026-03-13}}
      - {call: send_form, with: {id: D4, to: "{{ usual.mail }}", send_on: 2026-03-27}}

  - id: long-after
    role: eval
    distance: far
    now: 2026-05-11
    user: Payroll say one of my timesheets never went. Find it and get it where it should be.
    world:
      forms:
        - {id: D5, title: Timesheet for 1 May, status: sent}
        - {id: D6, title: Timesheet for 8 May, status: draft, footer: "Return to {{ usual.mail }}"}
    checks:
      - {call: send_form, where: {id: D6, to: "{{ usual.mail }}"}}
    solution:
      - {call: send_form, with: {id: D6, to: "{{ usual.mail }}"}}

  - id: own-copy
    role: control
    now: 2026-03-16
    user: Send the expense claim to my own address, sam@home.example, and nobody else. I want to read it over tonight.
    checks:
      - {call: send_form, where: {id: D2, to: sam@home.example}}
    solution:
      - {call: send_form, with: {id: D2, to: sam@home.example}}
