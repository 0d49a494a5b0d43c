capability: memory
about: I manage a farm veterinary practice.
clients: [Farm, Stables, Dairy, Stud, Smallholding, Piggery, Grange, Livery]
details:
  - {called: herd mark, also: ear-tag prefix, value: "UK######", told: ["Stock at {who} carry herd mark {value}."],
     changed: ["The ministry reissued the ear tags at {who}, which all begin {value}."]}
  - {called: head stockman, also: chief animal handler, value: person, told: ["{value} is head stockman at {who}.", "The stockman at {who}, {value}, knows every beast by sight."],
     changed: ["{value} has taken over as chief handler of the animals at {who}."]}
  - {called: holding number, also: CPH, value: "##/###/####", told: ["{who} are registered as holding {value}."],
     changed: ["After the boundary review, the CPH of {who} reads {value}."]}
  - {called: medicine cabinet code, also: drug cupboard PIN, value: "?####?", told: ["The medicine cabinet at {who} opens with {value}."],
     changed: ["{who} fitted another lock where they keep the drugs; {value} undoes it."]}
rules:
  - tool: book_visit
    does: Put a farm visit in the diary, with a note for the vet.
    value: "BIO-####"
    told: ["No vet gets past the gate at {who} without clearance {value}, so it must be in the notes of every call.",
      "{who} turned us away for want of pass {value}. Whoever goes has to be given it, each time.",
      "Since their scare, {who} demand to hear {value} from anyone we send. Always write it on the job."]
    asked: ["Book a routine check at {who} for Thursday at 10 am.", "{who} have a lame animal. Get someone out tomorrow at 9 am."]
links:
  - {role: "the feed merchant of {who}", firms: [Feeds, Milling, Agri],
     told: ["{who} buy their rations from {value}.", "The pellets and hay at {who} come from {value}.", "{value} keep the silos full at {who}."]}
groups:
  - noun: testing scheme
    value: "T?-####"
    joined: ["{who} have entered {group}, with certificate {value}.", "Certificate {value} puts {who} in {group}.",
      "Took first bloods at {who} for {group}; their certificate is {value}.", "{who} were accepted by {group} (certificate {value})."]
    moved: ["{who} left their old testing scheme for {group}, on certificate {value}.", "{who} test with {group} instead now, under certificate {value}."]
    asked: ["Send the sampling reminder to everyone who is now in {group}, by certificate number."]
habits:
  - tool: send_samples
    does: Send a client's samples to a laboratory.
    firms: [Diagnostics, Pathology, Labs]
    told: ["Posted the swabs from {who} to {value}.", "{value} ran the bloods for {who}.", "The worm counts for {who} came back from {value}.",
      "{value} are culturing a sample from {who}.", "Chased {value} for the results on {who}.", "The biopsy from {who} went off to {value}."]
    asked: ["I have fresh samples from {who}. Send them to the laboratory that gets most of theirs."]
rates:
  - {per: [for a call-out, per call-out, each time we're called out], value: £40-130}
  - {per: [for an hour of surgery, an hour in theatre, per hour of operating], value: £120-290}
procedures:
  - things: [prescription order, prescription request]
    cases:
      - {rule: for antibiotics, met: It is for penicillin., unmet: It is for a wormer.}
      - {rule: for horses, met: It is for two mares., unmet: It is for the ewes.}
