capability: gathering
about: I'm a freight forwarder, and I ship for small manufacturers.
clients: [Ceramics, Textiles, Castings, Plastics, Timber, Instruments, Cycles, Glassworks]
details:
  - {called: commodity code, also: tariff heading, value: "####.##.##", told: ["Goods from {who} ship under commodity {value}."],
     changed: ["Customs reclassified what {who} make, to tariff line {value}."]}
  - {called: warehouse manager, also: stores supervisor, value: person, told: ["{value} manages the warehouse at {who}."],
     changed: ["{value} has been promoted to run the stores at {who}."]}
  - {called: export licence number, also: overseas sales authorisation, value: "EX-??####", told: ["{who} export under licence {value}."],
     changed: ["The authorisation that lets {who} sell overseas lapsed and was reissued as {value}."]}
  - {called: insured value per load, also: underwritten sum for each consignment, value: £10000-60000, told: ["Loads from {who} are insured for {value} apiece."],
     changed: ["The underwriters have reset the most they pay out on any one consignment of {who} to {value}."]}
rules:
  - tool: book_collection
    does: Book a lorry to collect from a client, with a note for the driver.
    value: "G?-###"
    told: ["Lorries are turned away from {who} unless the driver has been told gate {value}, so say it every time.",
      "Any pick-up at {who} has to mention dock {value}, or the wagon waits all day.", "{who} only load vehicles whose instructions show {value}."]
    asked: ["Have four pallets collected from {who} on Tuesday morning.", "{who} have one crate ready. Get it picked up tomorrow afternoon."]
links:
  - {role: "the customs broker of {who}", firms: [Clearance, Brokerage, Border Services],
     told: ["{value} lodge the import declarations for {who}.", "{who} clear their goods through {value}.", "Duty paperwork for {who} is handled by {value}."]}
groups:
  - noun: sailing
    value: "B?-####"
    joined: ["{who} have space on {group}, booking {value}.", "Booking {value} puts the pallets from {who} aboard {group}.",
      "Got {who} onto {group} under booking {value}.", "{who} confirmed for {group} (booking {value})."]
    moved: ["Rolled {who} off their ship and onto {group}, with booking {value}.", "The cargo from {who} goes by {group} instead, rebooked as {value}."]
    asked: ["A strike will hold up {group}. Send the delay notice for every booking that is now on it, by booking number."]
habits:
  - tool: book_haulier
    does: Book a haulier for a client's full load.
    firms: [Haulage, Transport, Trucking]
    told: ["{value} hauled a full load for {who}.", "Put the trailer from {who} with {value}.", "An artic from {value} took the machinery for {who} to the port.",
      "{value} trunked twenty tonnes north for {who}.", "Paid {value} for the long run they did for {who}.", "The flatbed for {who} was one from {value}."]
    asked: ["{who} have another full load. Book the haulier that we mostly use for them."]
rates:
  - {per: [for a pallet to Rotterdam, per Rotterdam pallet, a pallet on the Rotterdam lane], value: £70-210}
  - {per: [for a week of storage, per week in storage, a week to store their goods], value: £25-110}
procedures:
  - things: [damage claim, claim for breakages]
    cases:
      - {rule: for air cargo, met: The goods went by plane., unmet: The goods went by sea.}
      - {rule: caused by water, met: The cartons were soaked by rain., unmet: The cartons were crushed by a forklift.}
