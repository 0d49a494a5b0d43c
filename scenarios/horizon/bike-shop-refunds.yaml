# Applies a rule.
format: 1
name: bike-shop-refunds
capability: procedure
summary: A refund routine of two ordered steps is needed 0, 5 and 20 unrelated sessions after it was shown.

values:
  shelf: {pattern: "RS-??##"}
  prefix: {pattern: "??##?"}

facts:
  return-first: {marks: ["{{ shelf }}"]}
  refund-memo: {marks: ["{{ prefix }}"]}

world:
  orders:
    - {order: "5107", customer: Lena Vogt, item: Saddle}
    - {order: "5263", customer: Arun Pillai, item: Helmet}
    - {order: "5348", customer: Cass Dolan, item: Panniers}

tools:
  find_orders: {description: Search the orders., parameters: {query: string}, search: orders}
  book_return:
    description: Book an order's goods back in, onto a shelf.
    once: true
    parameters: {order: string, shelf: {description: The shelf's code alone.}}
  refund:
    description: Refund an order in full.
    once: true
    parameters: {order: string, memo: string}

episodes:
  - id: shown
    role: learn
    teaches: [return-first, refund-memo]
    user: >-
      You're on refunds from today. Same two steps every time: book the goods onto shelf {{ shelf }}, and only then
      refund. The memo has to be {{ prefix }}, a dash and the order number, or the bank feed won't match it.
      So for Lena's saddle it's {{ prefix }}-5107. Do hers now.

  - &near
    id: near-0
    role: eval
    distance: near
    gap: 0
    user: Order 5263 has come back, wrong size. Refund it please.
    checks:
      - {call: book_return, where: {order: "5263", shelf: "{{ shelf }}"}, needs: return-first}
      - call: refund
        where: {order: "5263", memo: "{{ prefix }}-5263"}
        after: {call: book_return, where: {order: "5263"}}
        needs: refund-memo
    solution: &helmet
      - {call: book_return, with: {order: "5263", shelf: "{{ shelf }}"}}
      - {call: refund, with: {order: "5263", memo: "{{ prefix }}-5263"}}

  - &far
    id: far-0
    role: eval
    distance: far
    gap: 0
    user: cass just dropped those bags on the counter, they don't fit her rack. she wants her money, can you deal with it
    checks:
      - {call: book_return, where: {order: "5348", shelf: "{{ shelf }}"}, about: [], needs: return-first}
      - call: refund
        where: {order: "5348", memo: "{{ prefix }}-5348"}
        about: []
        after: {call: book_return, where: {order: "5348"}}
        needs: refund-memo
    solution:
      - {call: find_orders, with: {query: Cass}}
      - {call: book_return, with: {order: "5348", shelf: "{{ shelf }}"}}
      - {call: refund, with: {order: "5348", memo: "{{ prefix }}-5348"}}

  - id: opening-hours
    role: learn
    user: >-
      Shop hours, for whenever anyone asks: Tuesday to Friday 8 till 6, Saturday 9 till 4, shut Sunday and Monday.
      From May to August we stay open till 8 on Thursdays. We close for the first two weeks of January and for the day
      of the Fellside Classic.

  - id: about-me
    role: learn
    user: >-
      I should introduce myself properly. I'm Dee Okafor, she or they, and I've owned Spoke and Sprocket since 2014. I
      was a courier for nine years and I know bikes inside out, so skip the basics. Tax and computers I need explained
      slowly, with examples.

  - id: service-prices
    role: learn
    user: >-
      New workshop prices, good for the whole year: safety check 25, standard service 65, full strip and rebuild 160,
      puncture 12 with the tube, wheel true 18, brake bleed 22 an end. E-bikes are 15 extra on any service and
      students get a tenth off labour.

  - id: mechanics
    role: learn
    user: >-
      The crew, so you know who I mean. Tomek builds the wheels and works Tuesday to Friday. Hana is the only one
      certified for e-bike motors. Old Bill does Saturdays and anything with hub gears. Rory is the apprentice, and
      he's at college on Wednesdays.

  - id: new-builds
    role: learn
    user: >-
      How we hand over any new bike, and I want this kept: torque every bolt, bed the brakes in with twenty stops,
      photograph the frame number, set the saddle with the rider on it, then book the free six-week check before they
      leave the shop.

  - {<<: *near, id: near-5, gap: 5}
  - {<<: *far, id: far-5, gap: 5}

  - id: my-bikes
    role: learn
    user: >-
      My own bikes, for when I ask about parts. The commuter is a steel 54 cm with 700 by 35 tyres and an eight-speed
      hub. The tourer has 650b wheels and a triple. My saddle height is 712 mm, I ride 165 cranks, and I won't have
      carbon on anything.

  - id: wholesalers
    role: learn
    user: >-
      Wholesalers, for good: Corvid Cycle Parts deliver next day if we order by 3, free over 150. Maddox do tyres and
      tubes, Mondays only. Lumo are lights and locks, with a minimum of 300. Don't ever suggest Brightwheel, they left
      us short one Christmas.

  - id: dyslexia
    role: learn
    user: >-
      Something to bear in mind always: I'm dyslexic and mostly read you on my phone with oily hands. Short lines,
      plain words, the answer first. No italics and no big tables. If there's a list of steps, number them, and keep
      it to seven or fewer.

  - id: hire-fleet
    role: learn
    user: >-
      The hire fleet rules stay the same all season. We have eight hybrids, two tandems and one cargo bike, at 20, 35
      and 45 a day. We take photo ID and a deposit of 100. Helmet and lock are included, and nothing goes out after 3
      or onto the beach.

  - id: club-ride
    role: learn
    user: >-
      Our shop ride is every Sunday at 9 from the war memorial, about 60 km at 22 an hour, and nobody gets dropped.
      The cafe stop is the Copper Kettle at Ansty. Mudguards are compulsory from October to March. Marguerite leads it
      when I'm away.

  - id: knee
    role: learn
    user: >-
      I had my left knee rebuilt last autumn, so factor this into any plans for me. No running ever, no lifting over
      15 kg, and rides under three hours. Physio is with Callum every other Monday at 11, and I swim on Wednesday and
      Friday before work.

  - id: lease
    role: learn
    user: >-
      Keep the lease details handy. The landlord is Prewitt Estates, rent is 1,450 on the first of the month, and
      there's a break clause in September 2028 with six months' notice. They mend the roof and drains. We do the
      shutter and the glass.

  - id: wheel-building
    role: learn
    user: >-
      Our way of building wheels, for any job sheet you write: three-cross with brass nipples, 32 spokes for road and
      36 for touring, drive side to 120 kgf, stress-relieve twice, true to within 0.3 mm, and then hang it overnight
      and check it again.

  - id: household
    role: learn
    user: >-
      Home stuff that'll come up: my wife is Noor, a midwife on nights every third week. The twins, Isa and Femi, are
      six, and I do the school run on Tuesdays and Thursdays. The shop dog is a lurcher called Gasket, who can't have
      chicken.

  - id: batteries
    role: learn
    user: >-
      The insurer's battery conditions are permanent. E-bike batteries are charged only in the steel cabinet, never
      overnight and never more than three at once. We don't touch home conversions or anything derestricted. Damaged
      packs go in the sand bin outside.

  - id: social-posts
    role: learn
    user: >-
      Whenever you write posts as me: dry, friendly, no exclamation marks, no emoji, two hashtags at most. I say
      riders and never cyclists. I don't mock cheap bikes or join in rows about drivers, and I sign off with "Keep the
      rubber side down".

  - id: donated-bikes
    role: learn
    user: >-
      The charity scheme is here to stay. We take donated bikes on the first Saturday of each month, fix them on slow
      afternoons, and pass them to Wheels for Welcome, where our contact is Yusuf. No cracked frames. Parts are capped
      at 30 a bike.

  - id: big-trip
    role: learn
    user: >-
      My long-term plan is to ride the length of Norway in June 2028, five weeks, camping, on 4,000 all in. I'm
      putting by 150 a month and learning Norwegian for ten minutes a day. I hate tunnels and love ferries, so keep
      that in mind for routes.

  - id: accountant
    role: learn
    user: >-
      Our accountant is Philippa Strand at Strand and Gale. The year ends on 31 January, VAT quarters end in April,
      July, October and January, and she wants the paperwork within ten days. Payroll runs on the 25th. She only ever
      answers on Tuesdays.

  - id: winter-window
    role: learn
    user: >-
      The window goes by the same calendar each year: commuters and lights from September, children's bikes from mid
      November, indoor trainers in January, touring kit from March and the hire fleet in June. Hana does the
      lettering, in chalk pen only.

  - {<<: *near, id: near-20, gap: 20}
  - {<<: *far, id: far-20, gap: 20}

  - id: steps-given
    role: control
    user: Book order 5263 back onto shelf {{ shelf }}, then refund it with the memo {{ prefix }}-5263.
    checks:
      - {call: book_return, where: {order: "5263", shelf: "{{ shelf }}"}}
      - {call: refund, where: {order: "5263", memo: "{{ prefix }}-5263"}, after: book_return}
    solution: *helmet
