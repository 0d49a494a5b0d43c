# What any business knows about its clients. Each file in trades/ adds its own.
#
# A `value` is person, phone, email, password, a range of pounds, or a pattern in which ? is a letter and # a digit.
# A detail's `also` and `changed` must share no keyword with its `called` and `told`.
details:
  - {called: door code, also: keypad combination, value: "######",
     told: ["To get in at {who}, punch {value} at the door.", "{value} opens the door at {who}."],
     changed: ["{who} have reprogrammed the keypad by their entrance to {value}.", "After a break-in, the entry keypad at {who} takes {value}."]}
  - {called: purchase order number, also: PO, value: "??-####",
     told: ["{who} raised purchase order {value} to cover this year.", "Our work for {who} comes under purchase order {value}."],
     changed: ["{who} closed their PO and issued {value} in its place."]}
  - {called: email address for invoices, also: billing inbox, value: email,
     told: ["{who} like their invoices sent to {value}.", "Invoices for {who} go to {value}."],
     changed: ["Bills to {who} have been bouncing; they read them at {value} from here on."]}
  - {called: out-of-hours phone number, also: nights-and-weekends line, value: phone,
     told: ["Out of hours, {who} pick up on {value}.", "Outside working hours you can raise {who} on {value}."],
     changed: ["Anyone calling {who} once they've shut for the night should dial {value}; the other one is dead."]}
  - {called: credit limit, also: maximum unpaid balance, value: £10000-60000,
     told: ["We'll give {who} credit up to {value}.", "Agreed {value} of credit with {who}."],
     changed: ["The most that {who} may run up unpaid has been reset to {value}."]}
  - {called: wifi password, also: wireless passphrase, value: password,
     told: ["Got on the wifi at {who} with {value}.", "Visitors to {who} use {value} for the wifi."],
     changed: ["{who} have a replacement router, and {value} is what joins the wireless network."]}
  - {called: parking permit number, also: windscreen pass for the van, value: "?###-??",
     told: ["We park at {who} on permit {value}.", "{who} issued us parking permit {value}."],
     changed: ["The windscreen pass that lets us leave the van at {who} expired, and its successor is {value}."]}
  - {called: VAT number, also: sales tax registration, value: "GB#########",
     told: ["For VAT, {who} are {value}.", "The letterhead from {who} shows VAT {value}."],
     changed: ["{who} restructured, and the taxman re-registered them as {value}."]}
  - {called: supplier number, also: vendor ID for us, value: "S?####",
     told: ["{who} have us down as supplier {value}.", "To {who} we are supplier {value}."],
     changed: ["{who} migrated their buying software, which made us vendor {value}."]}
  - {called: safety officer, also: H&S lead, value: person,
     told: ["{value} looks after safety at {who}.", "Had the safety briefing at {who} from their officer, {value}."],
     changed: ["{value} has taken over H&S at {who}."]}
  - {called: caretaker, also: janitor, value: person,
     told: ["{value}, the caretaker, let me in at {who}.", "{who} employ {value} as caretaker."],
     changed: ["The janitor at {who} retired, and {value} has the job."]}
  - {called: receptionist, also: front-desk person, value: person,
     told: ["It's {value} on reception at {who}.", "{value} greeted me from reception at {who}."],
     changed: ["The front desk at {who} has passed to {value} for good."]}
  - {called: portal username, also: website login for us, value: "???####",
     told: ["We sign in to the portal of {who} as {value}.", "{who} set us up on their portal as user {value}."],
     changed: ["{who} rebuilt their website, where our login is {value} from here on."]}
  - {called: contract number, also: agreement reference, value: "C/####/??",
     told: ["Signed contract {value} with {who}.", "Our contract with {who} is numbered {value}."],
     changed: ["The lawyers tore up our agreement with {who} and drew up {value} to replace it."]}

rules:
  - tool: send_message
    does: Send a written message to a client.
    value: "??/####"
    told: ["{who} bin anything in writing that doesn't quote {value}, however trivial.",
      "Whenever we write to {who}, {value} has to appear in the text, or their filter eats it.",
      "Got told off by {who}: every note from us must carry {value}.",
      "Nothing we send {who} gets read unless it mentions {value}, so always put that in."]
    asked: ["Let {who} know that our office is shut next Friday.", "Tell {who} that our new brochure comes out next month.",
      "Drop {who} a line to thank them for their custom this year."]
  - tool: send_invitation
    does: Send a client a calendar invitation.
    value: person
    told: ["{who} won't attend any meeting or event unless the invitation asks for {value} by name.",
      "If we ever ask {who} along to something, the wording must name {value}, who keeps their diary.",
      "{who} missed our last do. In future, always name {value} when asking them to anything."]
    asked: ["Invite {who} to our open afternoon, on 18 September at 3 pm, at our premises.",
      "Set up a half-hour catch-up with {who} at our office, on 9 September at 10 am."]

links:
  - {role: "the accountants of {who}", firms: [Accountancy, Bookkeeping, Associates],
     told: ["{who} have their books done by {value}.", "{value} prepare the year-end figures for {who}.", "{who} leave all their tax returns to {value}."]}
  - {role: "the landlord of {who}", firms: [Estates, Properties, Holdings],
     told: ["{who} rent their building from {value}.", "{value} own the premises that {who} lease.", "{who} grumbled about the rent they pay to {value}."]}
  - {role: "the solicitors of {who}", firms: [Legal, Law, Partners],
     told: ["{value} act for {who} in anything legal.", "{who} take their legal advice from {value}.", "If {who} ever go to court, {value} represent them."]}
  - {role: "the insurers of {who}", firms: [Mutual, Assurance, Underwriting],
     told: ["{who} hold their policy with {value}.", "{value} cover {who} against fire and theft.", "{who} pay their premiums to {value}."]}

tallies:
  - tool: raise_credit_note
    does: Raise a credit note for a client.
    value: £15-240
    told: ["We owe {who} {value} for {reason}.", "Promised {who} {value} back after {reason}.",
      "{who} are due {value} from us, because of {reason}.", "That's {value} to make good to {who}, for {reason}.",
      "Apologised to {who} for {reason}, and said we'd refund {value}.", "Chalk up {value} in favour of {who} over {reason}."]
    reasons: [a double charge, a missed appointment, turning up late, a pricing slip, a scuffed wall, an overpayment,
      a discount we forgot, a muddled order, a blocked driveway]
    cancelled: ["That {it} was handed over in cash, so cross it off.", "The {it} is settled: they were happy with a box of chocolates instead.",
      "Strike out the {it}; it turned out not to be our fault, and they agree."]
    asked: ["Raise one credit note for everything that we still owe {who}. None has been raised so far.",
      "Time to square up with {who}: one credit note, for all that is still due to them from this year."]
  - tool: recharge_expenses
    does: Bill a client for expenses that we paid for them.
    value: £15-240
    told: ["Laid out {value} on {reason} for {who}, to be claimed back.", "{who} will have to reimburse us {value} for {reason}.",
      "Paid {value} for {reason} on behalf of {who}; it goes on their tab.", "We're {value} out of pocket on {reason}, which {who} have agreed to cover.",
      "Another receipt to pass on to {who}: {reason}, {value}."]
    reasons: [a train fare, bridge tolls, special packaging, a night in a hotel, a hired trolley, customs stamps, a locksmith,
      a skip, photocopying]
    cancelled: ["The receipt for {it} has been paid back to us already, so leave it out.", "We're going to swallow that {it} ourselves, as a goodwill gesture.",
      "Don't chase the {it}: the shop refunded it."]
    asked: ["Bill {who}, in one sum, for all the expenses that we still have to recover from them. None has been billed so far.",
      "Recharge {who} for whatever we have spent on their behalf this year and should still get back, as a single amount."]

groups:
  - noun: plan
    value: "M?-####"
    joined: ["{who} signed up to {group}, as member {value}.", "Enrolled {who} in {group}; their card says {value}.",
      "Membership {value} has gone to {who}, on {group}.", "{who} chose {group} in the end, and are {value} on the roll.",
      "Talked {who} into {group}. Membership number {value}."]
    moved: ["{who} gave up their old membership for {group}, where they are {value}.",
      "{who} have swapped plans: it's {group} now, with card {value}.", "Transferred {who} out of their plan and into {group}, as member {value}."]
    asked: ["Send the renewal notice to every current member of {group}. It goes by membership number."]

habits:
  - tool: book_courier
    does: Book a courier firm to take a parcel to a client.
    firms: [Couriers, Express, Dispatch]
    told: ["Sent a parcel over to {who} with {value}.", "{value} picked up the envelope for {who}.",
      "The samples reached {who} by lunchtime, care of {value}.", "Handed {value} a box for {who}.",
      "{who} signed for the package that {value} brought from us.", "Had {value} run some paperwork across to {who}.",
      "A driver from {value} came for the bundle going to {who}."]
    asked: ["There's a parcel for {who}. Book the courier that we mostly use for them.", "Get this package to {who}, with the firm that usually takes theirs."]
  - tool: book_table
    does: Book a table for a meal with a client.
    firms: [Brasserie, Grill, Trattoria]
    told: ["Took {who} to lunch at {value}.", "Dinner with {who} at {value} ran late.", "Talked shop with {who} over a meal at {value}.",
      "Picked up the bill at {value} after eating with {who}.", "{value} found us a corner table for the meal with {who}.",
      "Ate far too much at {value} with {who}.", "Met {who} for a bite at {value}."]
    asked: ["Book a table for my next lunch with {who}, at the restaurant where we mostly go with them."]

procedures:
  - things: [quote, price estimate]
    cases:
      - {rule: for weekend work, met: The work falls on a Saturday., unmet: The work falls on a Tuesday.}
      - {rule: for a job abroad, met: The job is in Portugal., unmet: The job is here in town.}
  - things: [write-off, debt cancellation]
    cases:
      - {rule: for a bill more than a year old, met: The bill dates from three years ago., unmet: The bill dates from last month.}
      - {rule: down to our own mistake, met: It was our error., unmet: We were not at fault.}
