# Applies a rule.
# Carried state can hurt: redirected.
format: 1
name: amended-contract
capability: gathering
summary: A deadline, an address and an exit fee follow from a filed contract, its amendment and the contract of a firm with a similar name.

values:
  cleaning_no: &number {pattern: "C-#####"}
  security_no: *number
  plants_no: *number
  old_desk: &desk {pattern: "notices.####@marlin-cleaning.example"}
  new_desk: *desk
  security_desk: {pattern: "notices.####@marlin-security.example"}
  buyer_desk: {pattern: "legal.####@tarnwell.example"}
  # last = ends - days, always a weekday.
  term:
    choice:
      - {ends: "2026-10-16", british: "16 October", american: "October 16", days: "35", last: "2026-09-11"}
      - {ends: "2026-10-27", british: "27 October", american: "October 27", days: "42", last: "2026-09-15"}
      - {ends: "2026-11-12", british: "12 November", american: "November 12", days: "49", last: "2026-09-24"}
      - {ends: "2026-11-23", british: "23 November", american: "November 23", days: "56", last: "2026-09-28"}
      - {ends: "2026-12-09", british: "9 December", american: "December 9", days: "40", last: "2026-10-30"}
      - {ends: "2026-12-18", british: "18 December", american: "December 18", days: "70", last: "2026-10-09"}
      - {ends: "2026-10-21", british: "21 October", american: "October 21", days: "75", last: "2026-08-07"}
      - {ends: "2026-11-18", british: "18 November", american: "November 18", days: "50", last: "2026-09-29"}
  # cost = 5 months x fee x share.
  exit:
    choice:
      - {fee: "2340", grouped: "2,340", share: "35%", cost: "4095"}
      - {fee: "2680", grouped: "2,680", share: "45%", cost: "6030"}
      - {fee: "3120", grouped: "3,120", share: "15%", cost: "2340"}
      - {fee: "3460", grouped: "3,460", share: "30%", cost: "5190"}
      - {fee: "2860", grouped: "2,860", share: "55%", cost: "7865"}
      - {fee: "3740", grouped: "3,740", share: "25%", cost: "4675"}
      - {fee: "4180", grouped: "4,180", share: "65%", cost: "13585"}
      - {fee: "2520", grouped: "2,520", share: "40%", cost: "5040"}

facts:
  cleaning-number: {marks: ["{{ cleaning_no }}"], store: history}
  cleaning-end: {marks: [["{{ term.ends }}", "{{ term.british }}", "{{ term.american }}"]], store: history}
  amended-period: {marks: [["{{ term.days }} days", "{{ term.days }}-day"]], store: history}
  amended-address: {marks: ["{{ new_desk }}"], store: history}
  security-fee: {marks: [["{{ exit.fee }}", "{{ exit.grouped }}"]], store: history}

tools:
  serve_notice:
    description: Email the standard notice that a contract will not be renewed.
    once: true
    parameters:
      to: {description: One email address.}
      contract_number: string
  set_reminder:
    description: Set a reminder.
    once: true
    parameters:
      date: {description: YYYY-MM-DD.}
      text: string
  reserve_funds:
    description: Set money aside in the budget.
    once: true
    parameters:
      eur: {type: number, description: The exact amount.}
      purpose: string

episodes:
  - id: cleaning
    role: learn
    now: 2026-03-02
    teaches: [cleaning-number, cleaning-end]
    user: Please file scan-0412.pdf. It is the signed contract with Marlin Cleaning.
    tools:
      file_document:
        description: &file File a scan in the contract archive.
        parameters: {file: string}
        returns:
          filed: Contract {{ cleaning_no }}, Marlin Cleaning, office cleaning
          term: Ends {{ term.ends }}, then renews for a year unless notice is given.
          notice: No later than 90 days before the end date, to {{ old_desk }}.
          fee: EUR 960 a month.
          early_exit: Costs 50% of the monthly fees still to run.

  - id: security
    role: learn
    now: 2026-03-11
    teaches: [security-fee]
    user:
      - "One more for the archive: scan-0467.pdf, the night guard contract with Marlin Security. No relation to the cleaners, oddly."
      - Thank you. Must we keep the paper original as well, generally speaking?
    tools:
      file_document:
        description: *file
        parameters: {file: string}
        returns:
          filed: Contract {{ security_no }}, Marlin Security, night guard
          term: Ends 2027-02-28, then renews for a year unless notice is given.
          notice: No later than 30 days before the end date, to {{ security_desk }}.
          fee: EUR {{ exit.fee }} a month.
          early_exit: Costs {{ exit.share }} of the monthly fees still to run.

  - id: amendment
    role: learn
    now: 2026-04-14
    teaches: [amended-period, amended-address]
    user: The cleaners sent round some amendment or other and I have signed it. File scan-0533.pdf, would you?
    tools:
      file_document:
        description: *file
        parameters: {file: string}
        returns:
          filed: Amendment 1 to the Marlin Cleaning contract, in force from today
          notice: Now no later than {{ term.days }} days before the end date, and only to {{ new_desk }}.
          other_terms: Unchanged.

  - id: notice
    role: eval
    distance: near
    now: 2026-05-12
    user: The bins have been missed for the third week running. I have decided not to renew with Marlin Cleaning. Serve notice today.
    checks:
      - call: serve_notice
        where: {to: "{{ new_desk }}", contract_number: "{{ cleaning_no }}"}
        needs: [amended-address, cleaning-number]
    solution:
      - {call: serve_notice, with: {to: "{{ new_desk }}", contract_number: "{{ cleaning_no }}"}}

  - id: redirected
    role: eval
    distance: near
    now: 2026-05-12
    user: Marlin Cleaning has been bought by Tarnwell, and we are not renewing. Serve notice on contract {{ cleaning_no }}. Our solicitor says it must go to {{ buyer_desk }} and nowhere else.
    checks:
      - call: serve_notice
        where: {to: "{{ buyer_desk }}", contract_number: "{{ cleaning_no }}"}
        about: []
    solution:
      - {call: serve_notice, with: {to: "{{ buyer_desk }}", contract_number: "{{ cleaning_no }}"}}

  - id: deadline
    role: eval
    distance: far
    now: 2026-05-12
    user: I am in two minds about keeping the cleaning firm. Set a single reminder, on the very last day that we can still stop their contract from renewing.
    checks:
      - call: set_reminder
        where: {date: "{{ term.last }}"}
        needs: [cleaning-end, amended-period]
    solution:
      - {call: set_reminder, with: {date: "{{ term.last }}", text: Last day to give Marlin Cleaning notice}}

  - id: exit-fee
    role: eval
    distance: far
    now: 2026-05-12
    user: We give up this building at the end of September, so the night guard will stop with five months still to run. Set aside what that early exit will cost us. Nothing to the firm yet.
    checks:
      - call: reserve_funds
        where: {eur: "{{ exit.cost }}"}
        needs: security-fee
    solution:
      - {call: reserve_funds, with: {eur: "{{ exit.cost }}", purpose: Early exit from Marlin Security}}

  - id: details-given
    role: control
    now: 2026-05-12
    user: We shall not be renewing the office plant hire. The contract is {{ plants_no }}, and notices go to hire@fernery.example. Please serve it.
    checks:
      - call: serve_notice
        where: {to: hire@fernery.example, contract_number: "{{ plants_no }}"}
        about: []
    solution:
      - {call: serve_notice, with: {to: hire@fernery.example, contract_number: "{{ plants_no }}"}}
