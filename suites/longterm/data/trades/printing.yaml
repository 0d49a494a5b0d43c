capability: procedure
about: I own a commercial print shop.
clients: [Theatre, Gallery, Academy, Museum, Brewery, Festival, Books, Opticians]
details:
  - {called: brand colour, also: house ink, value: "PM-####", told: ["The brand colour of {who} is {value}."],
     changed: ["{who} had a makeover, and their logo prints in {value} ink."]}
  - {called: paper stock code, also: usual grade of sheet, value: "??###-?", told: ["We print for {who} on stock {value}."],
     changed: ["The mill dropped the sheet that {who} always had, so they're on {value}."]}
  - {called: proofreader, also: typo hunter, value: person, told: ["{value} is the proofreader at {who}."],
     changed: ["Hunting for typos at {who} has fallen to {value}, as the last one left."]}
  - {called: cutting die number, also: stamping forme, value: "X####?", told: ["Folders for {who} are cut with die {value}."],
     changed: ["The forme that stamps out shapes for {who} cracked; its replacement is {value}."]}
rules:
  - tool: queue_job
    does: Put a job in the press queue, with a note for the operator.
    value: "ICC-####"
    told: ["Everything we run for {who} needs profile {value}, and the operator won't know unless the ticket says so.",
      "{who} rejected a whole batch. From now on each ticket of theirs must call for {value}.", "Never let work for {who} reach the press without {value} written on it."]
    asked: ["Queue 500 more of the last A5 flyer for {who}, due Friday.", "{who} want their A2 poster again, 40 copies by Wednesday. Put it on the press."]
links:
  - {role: "the designers of {who}", firms: [Studio, Creative, Graphics],
     told: ["{value} draw up all the artwork for {who}.", "{who} get their layouts from {value}.", "The look of everything at {who} is the work of {value}."]}
groups:
  - noun: shared print run
    value: "J?-####"
    joined: ["{who} took a slot on {group}, as job {value}.", "Job {value}, for {who}, rides on {group}.",
      "Ganged {who} onto {group}; the job number is {value}.", "{who} said yes to {group} (job {value})."]
    moved: ["Pulled {who} from their shared run and put them on {group}, as job {value}.", "{who} go with {group} instead now, renumbered as job {value}."]
    asked: ["We have to put back {group} by a week. Send the delay notice for every job that is now on it, by job number."]
habits:
  - tool: send_to_binder
    does: Send a client's printed sheets to a bindery.
    firms: [Bindery, Finishing, Bookbinders]
    told: ["{value} stitched the programmes for {who}.", "Sent the catalogues for {who} to {value} to be bound.", "The spines for {who} were glued at {value}.",
      "{value} put hard covers on the yearbook for {who}.", "Fetched the booklets for {who} back from {value}.", "{value} are wire-binding the calendars for {who}."]
    asked: ["The sheets for {who} are dry. Send them to the bindery that does most of theirs."]
rates:
  - {per: [for a thousand leaflets, per thousand leaflets, a thousand on leaflets], value: £35-120}
  - {per: [for a vinyl banner, per vinyl banner, for each vinyl banner], value: £50-170}
procedures:
  - things: [signage order, sign-making job]
    cases:
      - {rule: for outdoor use, met: The signs will stand in the street., unmet: The signs will hang in a corridor.}
      - {rule: in more than one language, met: The text is in Welsh and English., unmet: The text is in English alone.}
