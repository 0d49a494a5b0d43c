capability: update
about: I manage a commercial laundry.
clients: [Spa, Lodge, Guesthouse, Clinic, Hostel, Golf Club, Manor, Gym]
details:
  - {called: wash programme, also: machine cycle, value: "W##-??", told: ["Linen from {who} is washed on programme {value}."],
     changed: ["The towels of {who} came out stiff, so all their things go through cycle {value} from here on."]}
  - {called: housekeeper, also: head of the room staff, value: person, told: ["{value} is the housekeeper at {who}."],
     changed: ["{value} has taken charge of the chambermaids and the rest of the room staff at {who}."]}
  - {called: laundry mark, also: stitched ownership tag, value: "??##?", told: ["Pieces from {who} carry laundry mark {value}."],
     changed: ["We restitched the ownership tags for {who}, which read {value}."]}
  - {called: detergent code, also: soap blend, value: "DT-###?", told: ["{who} get detergent {value}."],
     changed: ["A guest at {who} came out in a rash, so their soap is {value} from here on."]}
rules:
  - tool: book_pickup
    does: Book a pick-up of linen, with a note for the driver.
    value: "??-###"
    told: ["Drivers must be told, every time, that the bags at {who} are in cage {value}.", "We took the wrong sacks from {who}. Each collection note has to say store {value}.",
      "{who} hand nothing over unless the van's sheet shows {value}."]
    asked: ["{who} had a full house. Book an extra collection for tomorrow at 7 am.", "Send a van to {who} on Friday at noon for their curtains."]
links:
  - {role: "the plumbers of {who}", firms: [Plumbing, Heating, Pipework],
     told: ["{value} fix the leaks and drains at {who}.", "{who} call {value} when a pipe bursts.", "The taps and boilers at {who} are kept going by {value}."]}
groups:
  - noun: linen pool
    value: "H?-####"
    joined: ["{who} draw their sheets from {group}, on hire number {value}.", "Hire number {value} gives {who} a share of {group}.",
      "Started {who} on {group}; the hire number is {value}.", "{who} opted for {group} (hire number {value})."]
    moved: ["{who} gave back their old sheets and draw from {group} instead, on hire number {value}.", "Moved {who} out of their pool and into {group}, as hire number {value}."]
    asked: ["We're replacing everything in {group}. Send the notice to everyone who now draws from it, by hire number."]
habits:
  - tool: assign_mending
    does: Give a client's mending to one of the outworkers.
    told: ["{value} hemmed the tablecloths for {who}.", "Gave the torn robes from {who} to {value}.", "{value} patched a duvet cover for {who}.",
      "The buttons for {who} were sewn back on by {value}.", "{value} darned a blanket belonging to {who}.", "{value} took home the frayed napkins from {who}."]
    asked: ["There's more mending for {who}. Give it to the outworker who does most of theirs."]
rates:
  - {per: [for a hundred sheets, per hundred sheets, a hundred on sheets], value: £45-140}
  - {per: [for a bag of towels, per bag of towels, a bag on towels], value: £12-70}
procedures:
  - things: [dry-cleaning order, dry-cleaning job]
    cases:
      - {rule: for silk, met: The items are pure silk., unmet: The items are all wool.}
      - {rule: wanted the same day, met: They need it back by this evening., unmet: They need it back in a fortnight.}
