capability: memory
about: I run a wholesale bakery, and we supply cafés, hotels and the like.
clients: [Bistro, Pantry, Tearoom, Deli, Hotel, Canteen, Inn, Kitchen]
details:
  - {called: head chef, also: top cook, value: person, told: ["{value} is head chef at {who}.", "The chef at {who}, {value}, loves the rye."],
     changed: ["{value} has taken command of the stoves at {who}."]}
  - {called: sourdough recipe number, also: formula for the levain loaf, value: "R?-####", told: ["We bake the sourdough for {who} to recipe {value}."],
     changed: ["{who} thought their levain loaf too tangy, so it's made to formula {value} from here on."]}
  - {called: crate label, also: tag on the bread baskets, value: "??##?", told: ["Crates for {who} are labelled {value}."],
     changed: ["The baskets that carry bread to {who} have been retagged {value}."]}
  - {called: minimum order value, also: smallest allowed spend, value: £40-190, told: ["{who} must order at least {value} a time."],
     changed: ["We'll no longer bake for {who} below {value} a drop, whatever was said before."]}
rules:
  - tool: add_delivery
    does: Add a delivery to tomorrow's van, with a note for the driver.
    value: "??-###"
    told: ["Whatever we drop at {who} must go in hatch {value}, and the driver has to be told each time.",
      "Bread left anywhere but locker {value} at {who} gets pinched, so spell that out on every run.",
      "{who} refuse goods unless the van's paperwork shows bay {value}."]
    asked: ["Put two dozen extra croissants on tomorrow's van for {who}.", "{who} want six more baguettes tomorrow. Arrange it."]
links:
  - {role: "the coffee supplier of {who}", firms: [Roasters, Beans, Trading],
     told: ["{who} buy their beans from {value}.", "The espresso at {who} comes from {value}.", "{value} roast for {who}."]}
groups:
  - noun: round
    value: "D?-####"
    joined: ["{who} go on {group}, as drop {value}.", "Squeezed {who} into {group}; the drop number is {value}.",
      "Drop {value} on {group} is {who}.", "The van doing {group} now stops at {who} (drop {value})."]
    moved: ["{who} get their bread from a different van now: {group}, drop {value}.", "Shifted {who} over to {group}, where they're drop {value}."]
    asked: ["The van for {group} has broken down. Send the delay notice to every drop that is on it now, by drop number."]
habits:
  - tool: assign_baker
    does: Give a celebration cake to one of the freelance decorators.
    told: ["{value} iced the anniversary cake for {who}.", "Gave the birthday cake for {who} to {value}.", "{value} piped a lovely christening cake for {who}.",
      "The three-tier job for {who} was decorated by {value}.", "{value} stayed late over the sugar flowers for {who}.", "{who} admired the lettering that {value} did on their gateau."]
    asked: ["{who} want another celebration cake. Give it to the decorator who does most of theirs."]
rates:
  - {per: [for a tray of pastries, a tray for pastries, per pastry tray], value: £18-80}
  - {per: [for a celebration cake, per celebration cake, for each celebration cake], value: £45-160}
procedures:
  - things: [buffet order, buffet booking]
    cases:
      - {rule: gluten-free, met: Nothing in it may contain gluten., unmet: It is all ordinary wheat baking.}
      - {rule: for a wedding, met: It is for a marriage reception., unmet: It is for a sales conference.}
