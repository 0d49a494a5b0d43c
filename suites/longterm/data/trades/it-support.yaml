capability: update
about: I run a small IT support company.
clients: [Dental, Architects, Lettings, Surgery, Motors, Recruitment, Primary School, Surveyors]
details:
  - {called: firewall serial number, also: perimeter appliance ID, value: "FW??####", told: ["The firewall at {who} is serial {value}."],
     changed: ["Lightning killed the box that guards the network perimeter at {who}; its stand-in for good is {value}."]}
  - {called: backup job name, also: nightly copy task, value: "BK-??###", told: ["{who} are backed up by job {value}."],
     changed: ["Rebuilt the task that copies the files of {who} off site each night, as {value}."]}
  - {called: broadband circuit ID, also: internet line reference, value: "??#######", told: ["The broadband at {who} is circuit {value}."],
     changed: ["{who} went over to fibre, and their internet comes in on {value}."]}
  - {called: data protection officer, also: GDPR lead, value: person, told: ["{value} answers for data protection at {who}."],
     changed: ["{value} has inherited everything GDPR at {who}."]}
rules:
  - tool: open_ticket
    does: Open a ticket for the technicians.
    value: "CHG-####"
    told: ["Technicians may not touch anything at {who} unless the ticket cites {value}.", "{who} want their standing approval, {value}, written into every piece of work we log.",
      "We got a rocket from {who}. Each job of theirs must carry {value}, however small."]
    asked: ["The upstairs printer at {who} keeps jamming. Log it.", "{who} need a second monitor set up in their back office. Get that to the technicians."]
links:
  - {role: "the web developers of {who}", firms: [Digital, Interactive, Webworks],
     told: ["{value} built the site for {who}, and still maintain it.", "The home page of {who} is looked after by {value}.", "{who} get their online shop coded by {value}."]}
groups:
  - noun: cluster
    value: "V?-####"
    joined: ["{who} run on {group}, as machine {value}.", "Spun up machine {value} for {who} on {group}.",
      "The server for {who} sits on {group}; it's machine {value}.", "{who} went live on {group} (machine {value})."]
    moved: ["Migrated {who} to {group}, as machine {value}, and deleted the old one.", "{who} are hosted on {group} instead now, rebuilt as machine {value}."]
    asked: ["We're patching {group} on Sunday. Send the downtime notice for every machine that is now on it, by machine number."]
habits:
  - tool: order_hardware
    does: Order hardware for a client from a distributor.
    firms: [Distribution, Systems, Computing]
    told: ["Bought two laptops for {who} from {value}.", "{value} shipped a switch for {who}.", "The docking stations for {who} came from {value}.",
      "Ordered memory from {value} for {who}.", "{value} had the scanner for {who} in stock.", "Unboxed a desktop from {value} for {who}."]
    asked: ["{who} need another laptop. Order it from the distributor that we mostly use for them."]
rates:
  - {per: [for an hour on site, per on-site hour, an hour when we attend in person], value: £55-150}
  - {per: [a month for each user, per user per month, monthly for every user], value: £14-75}
procedures:
  - things: [software purchase, software order]
    cases:
      - {rule: a subscription, met: It renews every month., unmet: It is bought outright.}
      - {rule: for Apple machines, met: It is for their MacBooks., unmet: It is for their Windows PCs.}
