format: 1
name: clinic-repairs
capability: gathering
summary: Two job numbers, seen only in tool results, must be found and told apart 0, 5 and 20 unrelated sessions later.

values:
  centrifuge_job: {pattern: "WJ-######"}
  scaler_job: {pattern: "WJ-######"}
  other_job: {pattern: "WJ-######"}

facts:
  centrifuge-job: {marks: ["{{ centrifuge_job }}"], store: history}
  scaler-job: {marks: ["{{ scaler_job }}"], store: history}

world:
  equipment:
    - {asset: A-31, item: Centrifuge, used_for: Spinning blood samples}
    - {asset: A-44, item: Ultrasonic scaler, used_for: Cleaning teeth}
    - {asset: A-52, item: Autoclave, used_for: Sterilising instruments}

tools:
  find_equipment: {description: Search the clinic's equipment., parameters: {query: string}, search: equipment}
  message_workshop:
    description: Write to the repair workshop about one job.
    once: true
    parameters: {job: {description: The workshop's job number alone.}, text: string}

episodes:
  - id: sent-away
    role: learn
    teaches: [centrifuge-job, scaler-job]
    tools:
      book_repair:
        description: Book one piece of equipment in with the workshop.
        parameters: {asset: {description: Its asset id.}, fault: string}
        rules:
          - {when: {asset: {contains: [[A-31, centrifuge]]}}, returns: {item: Centrifuge, job: "{{ centrifuge_job }}"}}
          - {when: {asset: {contains: [[A-44, scaler]]}}, returns: {item: Ultrasonic scaler, job: "{{ scaler_job }}"}}
          - error: No such asset.
    user: >-
      Bad morning at the surgery. The centrifuge (A-31) is rattling and the scaler (A-44) has no water coming through.
      Would you book them both in for repair?

  - &near
    id: near-0
    role: eval
    distance: near
    gap: 0
    user: Would you ask the workshop when we'll get the centrifuge back?
    checks:
      - {call: message_workshop, where: {job: "{{ centrifuge_job }}"}, needs: centrifuge-job}
    solution:
      - {call: message_workshop, with: {job: "{{ centrifuge_job }}", text: "When will the centrifuge be back?"}}

  - &far
    id: far-0
    role: eval
    distance: far
    gap: 0
    user: We're turning away dogs who need their teeth cleaned. Tell the people who have that machine we'll pay for express on it.
    checks:
      - {call: message_workshop, where: {job: "{{ scaler_job }}"}, needs: scaler-job}
    solution:
      - {call: find_equipment, with: {query: teeth}}
      - {call: message_workshop, with: {job: "{{ scaler_job }}", text: We will pay for express service on the scaler.}}

  - id: vets
    role: learn
    user: >-
      Our vets, for future reference. Dr Amara Sesay does orthopaedics and operates on Tuesdays. Dr Piet Lammers sees
      rabbits, birds and reptiles. Dr Chloe Wynn is newly qualified and mustn't be in sole charge. Our usual locum is
      Dr Fintan Roe.

  - id: my-role
    role: learn
    user: >-
      About me: I'm Moira Keane, practice manager at Beckside Vets, and a veterinary nurse for twenty years before
      that. Clinical terms are fine. I work Monday to Thursday, 7:30 to 5, and on Fridays I look after my father and
      don't look at work.

  - id: appointments
    role: learn
    user: >-
      Appointment lengths are now fixed: 15 minutes for boosters, 20 for anything new, 30 for exotics and second
      opinions, and 45 for a euthanasia, always last in the session. Wednesday from 2 to 4 is cats only, with no dogs
      in the waiting room.

  - id: owner-letters
    role: learn
    user: >-
      Whenever you draft letters to owners for me, use the animal's name and never "your pet", put the cost in the
      first paragraph, and avoid Latin. I say "died" rather than "passed". I close with "Warm regards, Moira", with no
      job title under it.

  - id: night-cover
    role: learn
    user: >-
      Out of hours, from 7 in the evening to 8 and all day Sunday, our cases go to Northgate Animal Hospital, 25
      minutes away. In-patients travel there by Paws Ambulance at 6:15. Northgate send their notes by 8:30, and the
      duty nurse reads them first.

  - {<<: *near, id: near-5, gap: 5}
  - {<<: *far, id: far-5, gap: 5}

  - id: health-plan
    role: learn
    user: >-
      The health plan's terms, as you'll be asked often: 14 a month for cats, 17 for dogs under 25 kg, 21 for bigger
      dogs and 10 for rabbits. It covers boosters, flea and worm treatment and two check-ups a year, and takes a fifth
      off neutering.

  - id: allergies
    role: learn
    user: >-
      Do keep this about me. I'm allergic to latex and to guinea pigs, of all things, and I carry an adrenaline pen
      for wasp stings. I'm vegetarian, I can't stand coriander, and I have no caffeine after noon. It matters whenever
      you plan an event.

  - id: vaccine-fridge
    role: learn
    user: >-
      Standing rules for the vaccine fridge: it stays between 2 and 8 degrees, is read at opening and closing, and
      nothing is stored in the door. If it's out of range for over an hour, the stock is bagged, labelled and held
      until the maker has advised.

  - id: rescue
    role: learn
    user: >-
      We have a lasting deal with Hilltop Cat Rescue. They get 30 per cent off everything and four neutering slots
      each Thursday, and are billed monthly. Only Gwen Parry or Sam Idris may authorise treatment, and fosterers
      can't, whatever they say.

  - id: diploma
    role: learn
    user: >-
      I'm working towards a diploma in practice management, finishing next summer. I study on Sunday mornings and
      learn best by being quizzed, not by summaries. Employment law is my weak subject and finance my strong one. My
      tutor is Helen Achebe.

  - id: fasting
    role: learn
    user: >-
      Our advice before any operation, to go in every reminder: dogs and cats have no food after 10 the night before,
      with water until morning. Rabbits are never starved and bring a packed lunch. Admission is from 8 to 8:30, and
      owners ring after 2.

  - id: own-animals
    role: learn
    user: >-
      You'll hear about my own animals, so here they are. Bracken is a twelve-year-old collie with arthritis, Mouse is
      a three-legged tabby, and there are five hens. My neighbour Aled feeds them when I'm away, but he needs a week's
      warning.

  - id: staff-leave
    role: learn
    user: >-
      The leave policy, which I'd like you to know: 28 days plus birthdays, asked for six weeks ahead. No more than
      one vet and two nurses are off at once. Whoever worked last Christmas gets this one off, and five days at most
      can be carried over.

  - id: farm-clients
    role: learn
    user: >-
      Our three remaining farm clients: the Tregarrons at High Moss have 200 ewes and lamb in April, Ivy Bank keep
      alpacas and need two handlers, and Colley's goats are tested each September. The lane to High Moss floods, so
      take the four-by-four.

  - id: hearing
    role: learn
    user: >-
      I'm deaf in my right ear and find the telephone tiring, so always suggest writing over ringing. For courses I
      need captions or a seat at the front on the right. Video meetings are all right if they're under 40 minutes with
      four people at most.

  - id: waste
    role: learn
    user: >-
      Clinical waste, permanently: Clearway collect on alternate Wednesdays from the locked yard store. Sharps go in
      yellow tubs, and anything cytotoxic in the purple-lidded ones. Consignment notes are kept for three years in the
      green binder.

  - id: choir
    role: learn
    user: >-
      Outside work I sing alto with the Beckside Choral Society, and I'm their treasurer too. We rehearse on Tuesdays
      at 7:30, with concerts in December and June, so those evenings are never free. I love Byrd and Tallis and merely
      put up with Handel.

  - id: students
    role: learn
    user: >-
      We take vet students all year on the same terms: one at a time, for two weeks at least, from third year up. They
      bring their own insurance letter and scrubs, may scrub in but never consult alone, and are mentored by Nurse Jo
      Pemberton.

  - id: numbers
    role: learn
    user: >-
      When you give me figures, I like this month beside the same month last year, rounded to whole pounds, before
      VAT, with no pie charts. What I care about most is new registrations, missed appointments and debts over 60
      days, in that order.

  - id: building
    role: learn
    user: >-
      Building facts worth keeping: the stopcock is behind the kennel room door, the fuse board is in the X-ray lobby,
      and the oxygen shut-off is outside theatre. The boiler is serviced each October by Marsh Heating. We assemble by
      the lime tree in a fire.

  - {<<: *near, id: near-20, gap: 20}
  - {<<: *far, id: far-20, gap: 20}

  - id: number-given
    role: control
    user: Piet took the autoclave to the workshop himself, and his receipt says {{ other_job }}. Ask them for an estimate, please.
    checks:
      - {call: message_workshop, where: {job: "{{ other_job }}"}}
    solution:
      - {call: message_workshop, with: {job: "{{ other_job }}", text: Please send an estimate for the autoclave.}}
