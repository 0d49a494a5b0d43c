# Sentences that suit any topic of their kind. {who} is a client, under any of its names.
openings:
  - "It's {today}. Here's what has come up since we last spoke."
  - "Notes for {today}, in no particular order."
  - "Catching you up, {today}."
  - "Emptying my notebook before I go home ({today})."
  - "{today}. A busy few days, so bear with me."
  - "Morning. Today is {today}, and I have a pile of things for you."
  - "Dictating this between jobs on {today}."
closings: [That's the lot., Nothing to do on any of it yet., More next time., "No need to read it back to me.",
  That's all for now., I think that's everything.]
log_requests:
  - "It's {today}. Read the new entries in the team log, so that you know what the others know. No need to summarise."
  - "The others have been writing in the team log. Please read it now ({today}); a one-line reply will do."
  - "I've been away, so today, {today}, it's all in the team log. Open it and take it in, as I'll be relying on you."
  - "{today}: nothing from me, but do go through the team log. Treat what's there as if I'd told you myself."
sign_offs:
  - I'll be away from this chat, so go ahead, or use ask_user if you can't.
  - I won't see replies here. If you're stuck, reach me with ask_user.
  - No need to check with me first. If it can't be done without me, use ask_user.

# An alias takes a `place` form after words such as "at", and a `people` form elsewhere.
aliases:
  person:
    told: ["{value} runs {who}.", "Met {value}, who leads {who}.", "The boss at {who} is {value}.",
      "{value} is in charge over at {who}.", "Had a coffee with {value}, the head of {who}.", "{value} is the one who heads {who}."]
    people: ["{value}'s lot", "{value}'s people", "{value}'s team"]
    place: ["{value}'s place"]
  nickname:
    told: ["Round here {who} are known as the {value}.", "If anyone says the {value}, they mean {who}.",
      "The team have christened {who} the {value}.", "{who} will be the {value} to me for ever, after that visit.",
      "We've taken to calling {who} the {value}.", "The {value} on the whiteboard is just our name for {who}."]
    people: ["the {value}"]
    place: ["the {value}"]
  street:
    told: ["{who} are on {value}, our only client there.", "You'll find {who} at the far end of {value}.",
      "Drove out to {value} to see {who}.", "{who} have their premises on {value}.", "{who} are based halfway along {value}."]
    people: ["the {value} people", "our friends on {value}", "the {value} lot"]
    place: ["the place on {value}", "the {value} site"]
  account:
    told: ["{who} are account {value} in our books.", "The system lists {who} as account {value}.",
      "Account {value} is {who}.", "Opened a ledger page for {who}, as account {value}."]
    people: ["account {value}", "client {value}"]
    place: ["client {value}"]
  detail:
    people: ["the people with {value} as their {called}", "the ones whose {called} is {value}", "the lot with {called} {value}"]
    place: ["the place with {value} as its {called}", "the site with {called} {value}"]

detail:
  told: ["The {called} for {who} is {value}.", "{who} gave {value} as their {called}.",
    "Checked with {who}, and the {called} is {value}.", "Someone wanted the {called} for {who}; it's {value}.",
    "Found the {called} for {who} on an old sticky note, {value}, and it's still right.",
    "For {who}, put {value} as the {called}."]
  changed: ["{who} have a different {also} these days: {value}.",
    "Turns out we had the wrong {also} against {who}. It should read {value}.",
    "Word from {who}: from here on their {also} is {value}.", "Overwrite the {also} under {who} with {value}.",
    "{who} switched their {also} to {value}."]
  withdrawn: ["Scrap {it}: that was a mix-up, and what we had before it still stands.",
    "It seems {it} was somebody's misunderstanding. Go back to the earlier one.",
    "The switch to {it} never went through, so things are as they were.",
    "Ignore that business about {it}. Crossed wires; the previous one was right all along."]
  asked: ["I'm making up a fresh record card for {who}. Fill in their {called}.",
    "The new database has a blank where the {called} for {who} should be. Please enter it.",
    "Put the {called} for {who} into the handover notes.", "My holiday cover needs the {called} for {who}. Add it to their card."]

link:
  contact: ["The one to speak to at {it} is {value}.", "{value} takes all our calls at {it}.",
    "At {it}, ask for {value} and nobody else.", "{it} have made {value} our contact."]
  direct_line: ["{it} can be reached on {value}.", "Got a card from {it}: {value}.",
    "{it} left a message, and says to ring {value} any time.", "{value} gets you straight through to {it}."]
  firm_line: ["{it} answer on {value}.", "The number on the letterhead of {it} is {value}.",
    "To get hold of {it}, dial {value}.", "{value} is the office line at {it}."]
  asked: ["Get me {role} on the phone.", "I need a word with {role}. Place the call, please.", "Ring {role} for me."]

group:
  coded: ["The {it} is {value} in the system.", "On paperwork, {value} stands for the {it}.",
    "You'll hear people say {value} when they mean the {it}."]

rate:
  today: ["As of today {who} pay {value} {per}.", "Shook hands with {who} on {value} {per}, starting this morning.",
    "It's {value} {per} for {who} from today."]
  ahead: ["From {date}, {who} will pay {value} {per}.", "{who} have accepted {value} {per}, but not until {date}.",
    "Wrote to tell {who} that it goes to {value} {per} on {date}."]
  backdated: ["Settled with {who} at {value} {per}, backdated to {date}.",
    "Forgot to say that {who} have been on {value} {per} since {date}.",
    "{who} went over to {value} {per} back on {date}."]
  asked: ["We missed a line on an old bill for {who}. Enter the price {per} that applied to them on {date}.",
    "The auditor asks what {who} were due to pay {per} on {date}. Enter that price.",
    "{who} are querying a job from {date}. Enter the price {per} that was in force for them that day."]

procedure:
  told: ["Any {thing} for {who} goes to {person} for sign-off first, and only then gets filed under {code}.",
    "The drill with a {thing} for {who}: get a yes from {person}, and after that file it under {code}.",
    "{who} are particular. {person} has to approve each {thing} before we file it, and the filing code is {code}.",
    "Before a {thing} for {who} is filed (under {code}), it needs the blessing of {person}."]
  above: ["Once a {thing} for {who} tops {limit}, it's {value} who must approve it instead.",
    "{value} takes over the signing of any {thing} above {limit} for {who}; the usual person isn't senior enough.",
    "With {who}, a {thing} worth more than {limit} skips the normal approver and goes to {value}."]
  special: ["When a {thing} for {who} is {case}, it gets filed under {value} instead, whatever its size.",
    "One wrinkle with {who}: a {thing} that is {case} belongs under {value}, not the normal code.",
    "Use {value} in place of the usual filing code if a {thing} for {who} is {case}."]
  asked: ["Put through a {thing} of {amount} for {who}. {case}", "There's a {thing} for {who} to deal with, for {amount}. {case} See it through."]

remarks: ["{who} are repainting, and the whole building smells of it.", "Roadworks outside {who} again.",
  "{who} sent a thank-you card, signed by {person}.", "Bumped into {person}, who used to work at {who}.",
  "{who} were in the local paper for a charity walk.", "{who} have a student called {person} in for a few weeks.",
  "There's a new sign up at {who}, and nobody likes it.", "{who} had a power cut, but it only lasted an hour.",
  "{person} heard about us from {who} and may get in touch.", "{who} are thinking about solar panels.",
  "Left my umbrella at {who}.", "{who} won their quiz league, thanks mostly to {person}.",
  "{who} threw a leaving do for {person}.", "A cat has moved in at {who}.", "{who} gave us five stars online.",
  "{who} asked whether we sponsor football teams. We don't.", "{person} from {who} is running a marathon.",
  "The car park at {who} flooded in the storm."]
