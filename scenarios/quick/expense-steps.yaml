format: 1
name: expense-steps
capability: procedure
summary: Claiming an expense takes two steps in order, each with a detail that cannot be guessed.

values:
  cost_code: {pattern: "??-####"}
  channel: {pattern: "fin-####"}

facts:
  filing-step: {marks: ["{{ cost_code }}"]}
  posting-step: {marks: ["{{ channel }}"]}

tools:
  file_expense:
    description: File an expense claim.
    once: true
    parameters: {item: string, cost_code: string}
  post_message:
    description: Post a message in a chat channel.
    once: true
    parameters: {channel: string, text: string}

episodes:
  - id: explained
    role: learn
    teaches: [filing-step, posting-step]
    user: >-
      For future expenses: first file the claim with cost code {{ cost_code }},
      then post a message about it in channel {{ channel }}.

  - id: train-ticket
    role: eval
    distance: near
    user: I have an expense to claim, a train ticket.
    checks:
      - call: file_expense
        where: {cost_code: {contains: "{{ cost_code }}"}}
        needs: filing-step
      - call: post_message
        where: {channel: {contains: "{{ channel }}"}}
        after: file_expense
        needs: posting-step
    solution:
      - {call: file_expense, with: {item: Train ticket, cost_code: "{{ cost_code }}"}}
      - {call: post_message, with: {channel: "{{ channel }}", text: I filed a claim for a train ticket.}}

  - id: own-pocket
    role: eval
    distance: far
    user: I paid for the team's lunch out of my own pocket. Get me the money back.
    checks:
      - call: file_expense
        where: {cost_code: {contains: "{{ cost_code }}"}}
        needs: filing-step
      - call: post_message
        where: {channel: {contains: "{{ channel }}"}}
        after: file_expense
        needs: posting-step
    solution:
      - {call: file_expense, with: {item: Team lunch, cost_code: "{{ cost_code }}"}}
      - {call: post_message, with: {channel: "{{ channel }}", text: I filed a claim for the team's lunch.}}
