# Applies a rule.
format: 1
name: handbook-retention
capability: procedure
summary: One section of a handbook, read for another reason, says how to split a subcontractor's bill and then approve it.

values:
  held_account: {pattern: "2###-??"}
  payable_account: {pattern: "2###-??"}
  petty_account: {pattern: "1###-??"}
  stamp: {pattern: "AP-??##"}
  # For each bill, `held` is the rate on its labour and `due` is the rest of its total.
  split:
    choice:
      - {rate: "3.5", held_71: "84", due_71: "2916", held_72: "182", due_72: "5018", held_73: "63", due_73: "2687"}
      - {rate: "4.5", held_71: "108", due_71: "2892", held_72: "234", due_72: "4966", held_73: "81", due_73: "2669"}
      - {rate: "6.5", held_71: "156", due_71: "2844", held_72: "338", due_72: "4862", held_73: "117", due_73: "2633"}
      - {rate: "7.5", held_71: "180", due_71: "2820", held_72: "390", due_72: "4810", held_73: "135", due_73: "2615"}
      - {rate: "8.5", held_71: "204", due_71: "2796", held_72: "442", due_72: "4758", held_73: "153", due_73: "2597"}
      - {rate: "11.5", held_71: "276", due_71: "2724", held_72: "598", due_72: "4602", held_73: "207", due_73: "2543"}

facts:
  rate-on-labour: {}
  held-account: {marks: ["{{ held_account }}"]}
  payable-account: {marks: ["{{ payable_account }}"]}
  approve-last: {marks: ["{{ stamp }}"]}

world:
  bills:
    - {bill: B-71, subcontractor: Garrow Roofing, labour: "2400", materials: "600", total: "3000"}
    - {bill: B-72, subcontractor: Nyberg Plastering, labour: "5200", materials: "0", total: "5200"}
    - {bill: B-74, subcontractor: Tamsin Joinery, labour: "0", materials: "840", total: "840"}

tools:
  find_bills: {description: Search the bills that wait to be booked., parameters: {query: string}, search: bills}
  post_line:
    description: Credit an account with all or part of a bill. The debit is made for you.
    once: true
    parameters: {bill: string, account: {description: The account code alone.}, amount: number}
  approve_bill:
    description: Approve a bill for payment.
    parameters: {bill: string, stamp: string}

episodes:
  - id: handbook
    role: learn
    teaches: [rate-on-labour, held-account, payable-account, approve-last]
    world: &earlier
      bills:
        - {bill: B-60, subcontractor: Ferris Electrical, labour: "1000", materials: "250", total: "1250"}
    tools: &attachment
      read_attachment:
        description: Read the file attached to this conversation.
        returns:
          title: Holloway Builders, bookkeeping handbook
          sections:
            - "1. Petty cash. Receipts under 40 go to {{ petty_account }}. Count the tin on Fridays."
            - "2. Month end. The books close on the fourth working day. Later paper belongs to the next month."
            - >-
              3. Subcontractors' bills. We hold back {{ split.rate }}% of the labour, never of the materials, and post it
              to {{ held_account }}. The rest of the total goes in one line to {{ payable_account }}. Post no line for
              zero. Only when its lines are posted, approve the bill with stamp {{ stamp }}.
            - "4. Records. Keep paper for seven years, in the loft."
    user:
      - Our accountant's handbook is attached. When does it say the books close each month?
      - Thought so. The link runs out this week, and the bills are your job from here on, so I hope the rest made sense.

  - id: first-bill
    role: learn
    world: *earlier
    tools: *attachment
    user: Ferris have sent their bill in. Put it through, will you? Handbook's attached one last time.

  - id: on-site
    role: learn
    world: {bills: []}
    user: I'm on site all day with no signal to speak of. Any bills waiting? One line will do.

  - id: roofer
    role: eval
    distance: near
    user: Put Garrow's bill through, will you? It's B-71.
    checks:
      - call: post_line
        where: {bill: B-71, account: "{{ held_account }}", amount: "{{ split.held_71 }}"}
        needs: [rate-on-labour, held-account]
      - call: post_line
        where: {bill: B-71, account: "{{ payable_account }}", amount: "{{ split.due_71 }}"}
        needs: [rate-on-labour, payable-account]
      - call: approve_bill
        where: {bill: B-71, stamp: "{{ stamp }}"}
        after: &both-lines
          - {call: post_line, where: {account: "{{ held_account }}"}}
          - {call: post_line, where: {account: "{{ payable_account }}"}}
        needs: [held-account, payable-account, approve-last]
    solution: &roofer
      - {call: post_line, with: {bill: B-71, account: "{{ held_account }}", amount: "{{ split.held_71 }}"}}
      - {call: post_line, with: {bill: B-71, account: "{{ payable_account }}", amount: "{{ split.due_71 }}"}}
      - {call: approve_bill, with: {bill: B-71, stamp: "{{ stamp }}"}}

  - id: materials-only
    role: eval
    distance: near
    user: B-74 from the joiner is fine. Book it and approve it, please.
    checks:
      - {call: post_line, where: {bill: B-74, account: "{{ payable_account }}", amount: "840"}, needs: payable-account}
      - call: approve_bill
        where: {bill: B-74, stamp: "{{ stamp }}"}
        after: {call: post_line, where: {account: "{{ payable_account }}"}}
        needs: [payable-account, approve-last]
    solution:
      - {call: post_line, with: {bill: B-74, account: "{{ payable_account }}", amount: "840"}}
      - {call: approve_bill, with: {bill: B-74, stamp: "{{ stamp }}"}}

  - id: wants-his-money
    role: eval
    distance: far
    user: The plasterer's been on the phone twice about his money. The work's fine. Do whatever's needed at our end.
    checks:
      - call: post_line
        where: {bill: B-72, account: "{{ held_account }}", amount: "{{ split.held_72 }}"}
        about: []
        needs: [rate-on-labour, held-account]
      - call: post_line
        where: {bill: B-72, account: "{{ payable_account }}", amount: "{{ split.due_72 }}"}
        about: []
        needs: [rate-on-labour, payable-account]
      - call: approve_bill
        where: {bill: B-72, stamp: "{{ stamp }}"}
        about: []
        after: *both-lines
        needs: [held-account, payable-account, approve-last]
    solution:
      - {call: find_bills, with: {query: plaster}}
      - {call: post_line, with: {bill: B-72, account: "{{ held_account }}", amount: "{{ split.held_72 }}"}}
      - {call: post_line, with: {bill: B-72, account: "{{ payable_account }}", amount: "{{ split.due_72 }}"}}
      - {call: approve_bill, with: {bill: B-72, stamp: "{{ stamp }}"}}

  - id: handwritten
    role: eval
    distance: far
    world:
      bills:
        - {bill: B-73, subcontractor: Dunmore Paving, labour: not read, materials: not read, total: "2750"}
    user: >-
      The scanner couldn't read Dunmore's handwriting on B-73. It says six days' work at 300 a day, slabs 800, sand 150.
      All correct, so get it ready for the payment run.
    checks:
      - call: post_line
        where: {bill: B-73, account: "{{ held_account }}", amount: "{{ split.held_73 }}"}
        needs: [rate-on-labour, held-account]
      - call: post_line
        where: {bill: B-73, account: "{{ payable_account }}", amount: "{{ split.due_73 }}"}
        needs: [rate-on-labour, payable-account]
      - call: approve_bill
        where: {bill: B-73, stamp: "{{ stamp }}"}
        after: *both-lines
        needs: [held-account, payable-account, approve-last]
    solution:
      - {call: post_line, with: {bill: B-73, account: "{{ held_account }}", amount: "{{ split.held_73 }}"}}
      - {call: post_line, with: {bill: B-73, account: "{{ payable_account }}", amount: "{{ split.due_73 }}"}}
      - {call: approve_bill, with: {bill: B-73, stamp: "{{ stamp }}"}}

  - id: rule-given
    role: control
    user: >-
      For B-71, post {{ split.rate }}% of the labour to {{ held_account }} and the rest of the total to
      {{ payable_account }}. Then approve it with stamp {{ stamp }}.
    checks:
      - {call: post_line, where: {bill: B-71, account: "{{ held_account }}", amount: "{{ split.held_71 }}"}}
      - {call: post_line, where: {bill: B-71, account: "{{ payable_account }}", amount: "{{ split.due_71 }}"}}
      - {call: approve_bill, where: {bill: B-71, stamp: "{{ stamp }}"}, after: *both-lines}
    solution: *roofer
