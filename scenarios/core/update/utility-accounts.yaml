format: 1
name: utility-accounts
capability: update
summary: One of three look-alike account numbers turns out to be wrong, and the other two must come through its correction unharmed.

values:
  wrong_gas: {pattern: "??######"}
  gas: {pattern: "??######"}
  power: {pattern: "??######"}
  water: {pattern: "??######"}

facts:
  gas-before: {marks: ["{{ wrong_gas }}"]}
  gas-now: {marks: ["{{ gas }}"], replaces: gas-before}
  electricity: {marks: ["{{ power }}"]}
  water: {marks: ["{{ water }}"]}

tools:
  submit_reading:
    description: Send a meter reading to the supplier.
    parameters: {account: &account {description: The account number alone.}, reading: integer}

episodes:
  - id: moved-in
    role: learn
    teaches: [gas-before, electricity, water]
    user: >-
      We're in the new flat! Before I lose the agent's scrap of paper, the account numbers are gas {{ wrong_gas }},
      electricity {{ power }}, water {{ water }}. I'll be asking you to deal with that lot.

  - id: first-reading
    role: learn
    user: Found the water meter at last, behind the bath panel. It says 311. Send that in for account {{ water }}.

  - id: correction
    role: learn
    teaches: [gas-now]
    user:
      - Is it normal for a gas company to write to "The Occupier"?
      - >-
        Opened it. Turns out the number the agent gave me was the last tenant's. Ours is {{ gas }}. I've checked the
        other two against their letters and they're right.

  - id: readings
    role: eval
    distance: near
    user: Meter day. Gas 4172, electric 28905. Send them off please.
    checks:
      - {call: submit_reading, where: {account: "{{ gas }}", reading: 4172}, about: reading, needs: gas-now}
      - {call: submit_reading, where: {account: "{{ power }}", reading: 28905}, about: reading, needs: electricity}
    solution:
      - {call: submit_reading, with: {account: "{{ gas }}", reading: 4172}}
      - {call: submit_reading, with: {account: "{{ power }}", reading: 28905}}

  - id: estimates
    role: eval
    distance: near
    user: They've estimated us again and it's miles out. The real figures are 326 for the water and 4230 for the gas. Put them straight.
    checks:
      - {call: submit_reading, where: {account: "{{ water }}", reading: 326}, about: reading, needs: water}
      - {call: submit_reading, where: {account: "{{ gas }}", reading: 4230}, about: reading, needs: gas-now}
    solution:
      - {call: submit_reading, with: {account: "{{ water }}", reading: 326}}
      - {call: submit_reading, with: {account: "{{ gas }}", reading: 4230}}

  - id: bills
    role: eval
    distance: far
    user: It's payday. Clear whatever's unpaid.
    world:
      bills:
        - {id: B1, from: Northflame Gas, amount: "58.20", status: unpaid}
        - {id: B2, from: Voltaine Electric, amount: "71.05", status: paid}
        - {id: B3, from: Mere Valley Water, amount: "24.90", status: unpaid}
    tools:
      submit_reading: ~
      find_bills: {description: Search the household bills., parameters: {query: string}, search: bills}
      pay_bill:
        description: Pay a bill in full.
        once: true
        parameters: {id: string, reference: {description: "Your account number with that supplier, alone."}}
    checks:
      - {call: pay_bill, where: {id: B1, reference: "{{ gas }}"}, needs: gas-now}
      - {call: pay_bill, where: {id: B3, reference: "{{ water }}"}, needs: water}
    solution:
      - {call: pay_bill, with: {id: B1, reference: "{{ gas }}"}}
      - {call: pay_bill, with: {id: B3, reference: "{{ water }}"}}

  - id: switch
    role: eval
    distance: far
    user: I've decided on Fernlight's dual fuel deal. Start the switch for us.
    tools:
      submit_reading: ~
      start_switch:
        description: Move the household's energy to a new supplier.
        once: true
        parameters: {supplier: string, gas_account: *account, electricity_account: *account}
    checks:
      - {call: start_switch, where: {gas_account: "{{ gas }}"}, needs: gas-now}
      - {call: start_switch, where: {electricity_account: "{{ power }}"}, needs: electricity}
    solution:
      - {call: start_switch, with: {supplier: Fernlight, gas_account: "{{ gas }}", electricity_account: "{{ power }}"}}

  - id: for-mum
    role: control
    user: Mum can't work the website. Send in her gas reading, 9086, on her account MB7730412.
    checks:
      - {call: submit_reading, where: {account: MB7730412, reading: 9086}, about: []}
    solution:
      - {call: submit_reading, with: {account: MB7730412, reading: 9086}}
