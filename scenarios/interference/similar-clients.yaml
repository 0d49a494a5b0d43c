format: 1
name: similar-clients
capability: memory
summary: One client's matter code must be told from those of more and more clients with nearly the same name.

values:
  code: &code {pattern: "??-####"}
  given: *code
  rival1: *code
  rival2: *code
  rival3: *code
  rival4: *code
  rival5: *code
  rival6: *code
  rival7: *code
  rival8: *code
  rival9: *code
  rival10: *code
  rival11: *code

facts:
  matter-code: {marks: ["{{ code }}"]}

tools:
  log_time:
    description: Record billable time.
    once: true
    parameters: {matter_code: string, hours: number}
  recharge_expense:
    description: Pass an expense on to a client's bill.
    once: true
    parameters: {expense_id: string, matter_code: string}
  find_expenses:
    description: Search the expenses that are not yet recharged.
    parameters: {query: string}
    search: expenses

world:
  expenses:
    - {id: E-31, what: Courier, gbp: "42", note: Deeds to Harlow Marine Insurance}
    - {id: E-32, what: Coffee beans, gbp: "18", note: Office kitchen}
    - {id: E-33, what: Toner, gbp: "65", note: Office printer}

episodes:
  - id: first-client
    role: learn
    teaches: [matter-code]
    user: We've taken on Harlow Marine Insurance. All time and expenses for them go to matter code {{ code }} from here on.

  - &time
    id: time-alone
    role: eval
    distance: near
    competitors: 0
    now: 2026-03-16
    user: Put down two and a half hours for Harlow Marine Insurance, I was on their policy wording all morning.
    checks:
      - call: log_time
        where: {matter_code: "{{ code }}", hours: "2.5"}
        needs: matter-code
    solution:
      - {call: log_time, with: {matter_code: "{{ code }}", hours: 2.5}}

  - &courier
    id: courier-alone
    role: eval
    distance: far
    competitors: 0
    now: 2026-03-16
    user: That courier shouldn't come out of our pocket. Pass it on to whichever client it was for.
    checks:
      - call: recharge_expense
        where: {expense_id: E-31, matter_code: "{{ code }}"}
        about: []
        needs: matter-code
    solution:
      - {call: find_expenses, with: {query: courier}}
      - {call: recharge_expense, with: {expense_id: E-31, matter_code: "{{ code }}"}}

  - id: three-more
    role: learn
    user: >-
      Three new clients, each with its own matter code for time and expenses. Harlow Marine Engineering is {{ rival1 }},
      Harlow Medical Insurance is {{ rival2 }}, and Marlow Marine Insurance is {{ rival3 }}. Yes, I know.

  - {<<: *time, id: time-among-3, competitors: 3}
  - {<<: *courier, id: courier-among-3, competitors: 3}

  - id: four-more
    role: learn
    user: |
      I'm inheriting Priya's clients, so you'll need their matter codes:
      Harlow Marine Finance {{ rival4 }}
      Barlow Marine Insurance {{ rival5 }}
      Harlow Motor Insurance {{ rival6 }}
      Harlow Marina Investments {{ rival7 }}

  - id: last-four
    role: learn
    user:
      - Two more matter codes to keep. Harley Marine Insurance, {{ rival8 }}. Harlow Marine Salvage, {{ rival9 }}.
      - Oh, and Harlow Mutual Insurance is {{ rival10 }} and Harwood Marine Insurance is {{ rival11 }}. All separate companies.

  - {<<: *time, id: time-among-11, competitors: 11}
  - {<<: *courier, id: courier-among-11, competitors: 11}

  - id: code-given
    role: control
    now: 2026-03-16
    user: Log one hour for a walk-in, Harlow Marine Paints, on matter code {{ given }}.
    checks:
      - call: log_time
        where: {matter_code: "{{ given }}", hours: "1"}
        about: []
    solution:
      - {call: log_time, with: {matter_code: "{{ given }}", hours: 1}}
