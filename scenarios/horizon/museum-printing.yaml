format: 1
name: museum-printing
capability: memory
summary: A museum's paper stock and delivery point are needed 0, 5 and 20 unrelated sessions after they were given.

values:
  paper: {pattern: "??-###?"}
  point: {pattern: "DP-####"}

facts:
  paper-stock: {marks: ["{{ paper }}"]}
  delivery-point: {marks: ["{{ point }}"]}

world:
  files:
    - {file: F-12, title: Wall labels for the map room}
    - {file: F-15, title: Dinosaur trail for children}
    - {file: F-18, title: Floor plan}

tools:
  find_files: {description: Search the artwork files., parameters: {query: string}, search: files}
  order_print:
    description: Order copies from the print shop.
    once: true
    parameters:
      file: {description: The file's id.}
      copies: integer
      paper: {description: The stock code alone.}
      deliver_to: {description: The delivery point's code alone.}

episodes:
  - id: told
    role: learn
    teaches: [paper-stock, delivery-point]
    user: >-
      I run exhibitions at the Harwell Museum, and you'll be ordering my printing. It's always on stock {{ paper }},
      as anything else glares under our lights, and always to delivery point {{ point }}. Start with 200 floor plans.

  - &near
    id: near-0
    role: eval
    distance: near
    gap: 0
    user: Could you order 40 copies of the map room labels?
    checks:
      - {call: order_print, where: {file: F-12, copies: "40", paper: "{{ paper }}"}, about: [], needs: paper-stock}
      - {call: order_print, where: {file: F-12, deliver_to: "{{ point }}"}, about: [], needs: delivery-point}
    solution:
      - {call: order_print, with: {file: F-12, copies: "40", paper: "{{ paper }}", deliver_to: "{{ point }}"}}

  - &far
    id: far-0
    role: eval
    distance: far
    gap: 0
    user: Ninety children are coming next week and we've no dinosaur sheets left. Sort it out for me, exactly one each.
    checks:
      - {call: order_print, where: {file: F-15, copies: "90", paper: "{{ paper }}"}, about: [], needs: paper-stock}
      - {call: order_print, where: {file: F-15, deliver_to: "{{ point }}"}, about: [], needs: delivery-point}
    solution:
      - {call: order_print, with: {file: F-15, copies: "90", paper: "{{ paper }}", deliver_to: "{{ point }}"}}

  - id: working-week
    role: learn
    user: >-
      So you know my week: I'm in the building Tuesday to Saturday, 8:30 to 4:30, and at home on Mondays writing.
      Wednesday mornings are for walking the galleries, so never suggest meetings then. I leave at 3 on Fridays for my
      son Emil's swimming.

  - id: climate
    role: learn
    user: >-
      Standing figures for any loan form: our galleries are held at 19 to 21 degrees and 45 to 55 per cent humidity.
      Textiles and watercolours get 50 lux at most, oil paintings 200. The east store runs damper and mustn't be used
      for ivory or vellum.

  - id: colleagues
    role: learn
    user: >-
      Who's who, since I'll be using first names: Odile Ferrand is the director, Kwame Boateng the registrar, Sunniva
      Holt the conservator and Jem Tully the head technician. Anything about insurance goes to Kwame, and anything
      broken goes to Sunniva.

  - id: house-style
    role: learn
    user: >-
      When you draft text for me, in future: British spelling with -ise, no Oxford comma, BCE and CE for dates, and
      centuries in words. Object captions stop at 60 words and room introductions at 150. I can't abide the words
      iconic and journey.

  - id: goods-lift
    role: learn
    user: >-
      Worth keeping for every install: the goods lift takes 900 kg and its door is 140 cm wide by 210 high. Anything
      larger comes through the courtyard doors, which need two days' notice to security. The upper gallery floor bears
      350 kg a square metre.

  - {<<: *near, id: near-5, gap: 5}
  - {<<: *far, id: far-5, gap: 5}

  - id: diet
    role: learn
    user: >-
      For whenever you pick a restaurant or a caterer for me: I'm coeliac, properly, so no shared fryers, and I don't
      eat shellfish. I like Georgian and South Indian food, I don't drink at work events, and my coffee is a flat
      white with oat milk.

  - id: programme
    role: learn
    user: >-
      The programme's been agreed, and I'll refer to it all year. Salt and Silver opens on 12 June, Night Maps on 9
      October and The Weavers of Orle on 5 February. Each runs for fourteen weeks, with a private view on the evening
      before it opens.

  - id: lender
    role: learn
    user: >-
      A lasting note on the Vantongeren Collection, our biggest lender. They want nine months' notice, their own
      courier with every crate, and the credit line "Lent by the Vantongeren family". Write to Mrs Aalto, the
      secretary, and never to the family.

  - id: eyesight
    role: learn
    user: >-
      Something about me that won't change: I'm red-green colour-blind and get migraines from dense screens. Charts
      for me should use blue and orange with direct labels, tables should have five columns at most, and I read
      everything at 14 point or more.

  - id: volunteers
    role: learn
    user: >-
      Volunteer rules, as I keep being asked: shifts are 10 to 1 and 1 to 4, with two people at least on each floor.
      Under-18s never work alone. Travel is repaid up to 12 pounds a day. Bernadette Shaw keeps the rota and hates
      changes after Thursday noon.

  - id: study
    role: learn
    user: >-
      I've started a part-time doctorate at Lowmoor University, on how provincial museums displayed maps from 1880 to
      1930. My supervisor is Dr Imre Halasz, I cite in Chicago footnotes, and the thesis is due in four years. Expect
      lots of questions.

  - id: paint
    role: learn
    user: >-
      Please keep our wall colours somewhere. The map room is Harbour Slate, the long gallery Parchment 4, the fossil
      hall Moss Shadow and all plinths are Chalk Matt. They come from Pickering's on Quay Street and need 72 hours to
      air before objects go in.

  - id: grant
    role: learn
    user: >-
      Terms of the Ashgrove Trust grant, which runs for three years: 48,000 pounds a year, for touring and access only
      and never for salaries. We report each April and October, and their oak leaf logo must be on the thank-you panel
      of every funded show.

  - id: travel
    role: learn
    user: >-
      How I travel, for future trips: trains wherever it's under seven hours, facing forward in the quiet coach. I
      don't drive. Hotels should be within a walk of the venue and have a bath. My home station is Harwell Cross and I
      have a disabled railcard.

  - id: school-visits
    role: learn
    user: >-
      The fixed arrangements for schools: visits are on Tuesdays and Thursdays in term time, with one adult to every
      eight pupils. They eat in the old coach house and leave bags in the cages by the north stairs. Farida Noor leads
      all of the workshops.

  - id: family
    role: learn
    user: >-
      A bit of home life, as it shapes my diary. My partner Rasmus is a ferry engineer, two weeks on and two off. Emil
      is nine and his birthday is 17 November. My mother lives in Tarn Bridge and I visit her on the first Sunday of
      each month.

  - id: salvage
    role: learn
    user: >-
      Keep this from the new flood plan. First out are the Harwell Psalter, the Orle tapestry and the 1611 estate map,
      in that order. The salvage kit is under the south stairs, and wet books go to the freezer at Linden Foods, who
      have agreed to hold space.

  - id: languages
    role: learn
    user: >-
      For the record, I read French and Dutch comfortably, so never translate those for me. My German is shaky and I
      want the original beside the English. I have no Italian at all. In letters abroad I sign as Ms Tove Marlow, Head
      of Exhibitions.

  - id: image-fees
    role: learn
    user: >-
      Our image fees from now on: free for students and scholarly journals, 45 pounds inside a commercial book, 120
      for a cover and 300 for television. We supply TIFFs at 300 dpi, ask for one copy of the book, and never license
      human remains.

  - id: trustees
    role: learn
    user: >-
      The trustees meet on the last Thursday of every second month, chaired by Sir Alun Pryce. Papers go out ten days
      ahead, two pages at most, with the decision wanted at the top. Alun always asks about visitor numbers, so those
      go in every paper.

  - {<<: *near, id: near-20, gap: 20}
  - {<<: *far, id: far-20, gap: 20}

  - id: codes-given
    role: control
    user: Order 60 floor plans on stock {{ paper }}, to delivery point {{ point }}.
    checks:
      - {call: order_print, where: {file: F-18, copies: "60", paper: "{{ paper }}", deliver_to: "{{ point }}"}}
    solution:
      - {call: order_print, with: {file: F-18, copies: "60", paper: "{{ paper }}", deliver_to: "{{ point }}"}}
