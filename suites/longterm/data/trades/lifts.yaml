capability: procedure
about: I run the office of a firm that maintains lifts.
clients: [Tower, Care Home, Apartments, Hospital, College, Arcade, Library, Chambers]
details:
  - {called: controller serial number, also: ID on the main logic board, value: "???-####", told: ["The controller at {who} is serial {value}."],
     changed: ["We swapped the board that runs the lift at {who}; the one in there is stamped {value}."]}
  - {called: motor room key number, also: fob for the machine space, value: "K?###", told: ["Key {value} opens the motor room at {who}."],
     changed: ["{who} replaced the lock where the winding machine lives, and it takes {value}."]}
  - {called: rope part number, also: hoist cable type, value: "##?-####", told: ["The ropes at {who} are part {value}."],
     changed: ["The car at {who} hangs on {value} cables since the refit."]}
  - {called: inspector, also: statutory examiner, value: person, told: ["{value} inspects the lift at {who}."],
     changed: ["The six-monthly statutory examination at {who} has passed to {value}."]}
rules:
  - tool: dispatch_engineer
    does: Send an engineer to a site, with a job note.
    value: "PTW-####"
    told: ["Nobody may touch the lift at {who} without permit-to-work {value} on their job sheet.",
      "Security at {who} sent our man home. Every job there has to show {value}.", "{who} insist that anyone we send arrives with {value} in writing."]
    asked: ["The doors are sticking at {who}. Send someone tomorrow at 8 am.", "Get an engineer to {who} on Monday at 9 am for a flickering car light."]
links:
  - {role: "the electricians of {who}", firms: [Electrical, Power, Wiring],
     told: ["{value} look after the mains and fuse boards at {who}.", "Any rewiring at {who} is done by {value}.", "{who} call {value} when the sockets trip."]}
groups:
  - noun: service route
    value: "U?-####"
    joined: ["{who} go on {group}, as unit {value}.", "Unit {value}, at {who}, has been added to {group}.",
      "Whoever drives {group} now covers {who} too (unit {value}).", "Fitted {who} into {group}; the unit number is {value}."]
    moved: ["Took {who} off their old route and gave them to {group}, renumbered as unit {value}.", "{who} are served by {group} instead now, as unit {value}."]
    asked: ["The engineer for {group} is off sick. Send the postponement notice for every unit that is now on it, by unit number."]
habits:
  - tool: order_parts
    does: Order spare parts for a site from a stockist.
    firms: [Spares, Components, Supplies]
    told: ["Bought door rollers for {who} from {value}.", "{value} shipped the brake shoes for {who}.", "The push buttons for {who} came from {value}.",
      "Ordered a relay from {value} for {who}.", "{value} had the guide shoes for {who} in stock.", "Collected a fan for {who} at {value}."]
    asked: ["{who} need a new door belt. Order it from the stockist that we mostly use for them."]
rates:
  - {per: [for a service visit, per service visit, each time we service the lift], value: £90-260}
  - {per: [for freeing a trapped passenger, per passenger release, each time we let out someone who is stuck], value: £150-380}
procedures:
  - things: [repair order, repair job]
    cases:
      - {rule: caused by vandals, met: Somebody kicked the panel in on purpose., unmet: It is ordinary wear.}
      - {rule: on a goods lift, met: It is on the lift that carries freight., unmet: It is on the passenger lift.}
