capability: gathering
about: I coordinate projects at a translation agency.
clients: [Pharma, Games, Publishing, Robotics, Travel, Cosmetics, Software, Foods]
details:
  - {called: glossary number, also: termbase, value: "G?-####", told: ["Work for {who} follows glossary {value}."],
     changed: ["{who} overhauled their terminology, and the list of approved terms is {value}."]}
  - {called: in-house reviewer, also: internal approver of translations, value: person, told: ["{value} reviews our work in-house at {who}."],
     changed: ["Going over our translations on the inside at {who} has fallen to {value}, as the last one left."]}
  - {called: style guide version, also: tone-of-voice manual, value: "SG##.##?", told: ["{who} write to style guide {value}."],
     changed: ["The manual on tone and punctuation from {who} has been superseded by {value}."]}
  - {called: minimum fee, also: smallest charge for a job, value: £30-140, told: ["However short the text, {who} pay a minimum of {value}."],
     changed: ["The least we'll charge {who} for a job has been reset to {value}."]}
rules:
  - tool: open_project
    does: Open a translation project, with a brief for the translator.
    value: "NDA-####"
    told: ["No linguist may see a word from {who} unless the brief cites {value}.", "{who} audit us: each assignment of theirs has to refer to {value}.",
      "Whatever we hand out for {who}, remind the translator in writing of {value}."]
    asked: ["{who} need their two-page press release put into Danish by Friday. Set it up.", "Start a job for {who}: their returns policy, English to Polish, due Monday."]
links:
  - {role: "the advertising agency of {who}", firms: [Media, Creative, Communications],
     told: ["{value} run the campaigns for {who}.", "The slogans and commercials of {who} come from {value}.", "{who} spend their publicity budget with {value}."]}
groups:
  - noun: translation server
    value: "W?-####"
    joined: ["{who} are hosted on {group}, in workspace {value}.", "Workspace {value} on {group} holds the files of {who}.",
      "Set {who} up on {group}; the workspace is {value}.", "{who} went live on {group} (workspace {value})."]
    moved: ["Migrated {who} off their old server to {group}, as workspace {value}.", "The files of {who} live on {group} instead now, in workspace {value}."]
    asked: ["We're taking {group} down on Sunday. Send the outage notice to every workspace that is now on it, by workspace number."]
habits:
  - tool: book_interpreter
    does: Book an interpreter for a client.
    told: ["{value} interpreted at a board meeting for {who}.", "Sent {value} to the trade fair with {who}.", "{value} was in the booth for {who}.",
      "The visitors at {who} had {value} whispering in their ears all day.", "{value} did the video call for {who}, both ways.", "{who} had {value} along to interpret on a factory tour."]
    asked: ["{who} need an interpreter again. Book the one whom they mostly get."]
rates:
  - {per: [for a thousand words, per thousand words, a thousand words translated], value: £90-220}
  - {per: [for a certified page, per certified page, for each page we certify], value: £25-95}
procedures:
  - things: [subtitling order, subtitles job]
    cases:
      - {rule: for an Asian language, met: It is into Korean., unmet: It is into Italian.}
      - {rule: for broadcast, met: It will be shown on television., unmet: It is for a staff training day only.}
