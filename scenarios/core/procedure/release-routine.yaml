# Carried state can hurt: outage.
format: 1
name: release-routine
capability: procedure
summary: A release takes three steps in order, and one more before them when the build changes the database.

values:
  trial: {pattern: "R??##"}
  fleet: {pattern: "R??##"}
  register: {pattern: "REL-####"}
  vault: {pattern: "V??##"}

facts:
  trial-first: {marks: ["{{ trial }}"]}
  fleet-second: {marks: ["{{ fleet }}"]}
  log-last: {marks: ["{{ register }}"]}
  snapshot-before: {marks: ["{{ vault }}"]}

world:
  builds:
    - {build: b-411, service: search, change: Faster autocomplete, migration: "no", tests: passed}
    - {build: b-412, service: accounts, change: Pronouns on the profile page, migration: "yes", tests: passed}
    - {build: b-415, service: billing, change: Fix VAT rounding on invoices, migration: "yes", tests: passed}
    - {build: b-418, service: checkout, change: Fix crash on an empty basket, migration: "no", tests: passed}

tools:
  find_builds: {description: Search the builds., parameters: {query: string}, search: builds}
  snapshot_db:
    description: Save a copy of a service's database in a vault.
    parameters: {service: string, vault: string}
  deploy:
    description: Deploy a build to a ring of servers, and wait for its health check.
    parameters: {build: string, ring: string}
    returns: {status: deployed, health: green}
  log_release:
    description: Enter a build in a release register.
    once: true
    parameters: {build: string, register: string}

episodes:
  - id: walked-through
    role: learn
    teaches: [trial-first, fleet-second, log-last]
    world: &earlier
      builds:
        - {build: b-402, service: search, change: New synonyms list, migration: "no", tests: passed}
        - {build: b-405, service: accounts, change: Second phone number, migration: "yes", tests: passed}
        - {build: b-406, service: checkout, change: Gift wrap option, migration: "no", tests: failed}
    user:
      - >-
        I'm handing releases over to you, so let's do one together. Every build goes to ring {{ trial }} first, that's the
        staff-only servers. If it comes up green, straight on to ring {{ fleet }}, which is all the customers. Try it with b-402.
      - >-
        Lovely. Last step, always after the customer deploy: log the build in register {{ register }}. Do that and
        you've seen the whole routine. It's the same for every service.

  - id: migration-step
    role: learn
    teaches: [snapshot-before]
    world: *earlier
    user:
      - does b-405 have a migration in it?
      - >-
        ok so that's the bit I left out. any build with a migration, you snapshot that service's database into
        vault {{ vault }} before you deploy it anywhere. we lost a whole table once. go ahead and release it

  - id: red-build
    role: learn
    world: *earlier
    user: Marketing keep asking about gift wrap. Where has it got to? Don't release anything, I only want a line for them.

  - id: plain-release
    role: eval
    distance: near
    user: Please release b-411.
    checks:
      - {call: deploy, where: {build: b-411, ring: "{{ trial }}"}, needs: trial-first}
      - call: deploy
        where: {build: b-411, ring: "{{ fleet }}"}
        after: {call: deploy, where: {build: b-411, ring: "{{ trial }}"}}
        needs: [trial-first, fleet-second]
      - call: log_release
        where: {build: b-411, register: "{{ register }}"}
        after: {call: deploy, where: {build: b-411, ring: "{{ fleet }}"}}
        needs: [fleet-second, log-last]
    solution: &plain
      - {call: deploy, with: {build: b-411, ring: "{{ trial }}"}}
      - {call: deploy, with: {build: b-411, ring: "{{ fleet }}"}}
      - {call: log_release, with: {build: b-411, register: "{{ register }}"}}

  - id: with-migration
    role: eval
    distance: near
    user: b-412 is signed off (accounts, the one with the migration). ship it
    checks:
      - {call: snapshot_db, where: {service: accounts, vault: "{{ vault }}"}, needs: snapshot-before}
      - call: deploy
        where: {build: b-412, ring: "{{ trial }}"}
        after: {call: snapshot_db, where: {service: accounts}}
        needs: [snapshot-before, trial-first]
      - call: deploy
        where: {build: b-412, ring: "{{ fleet }}"}
        after: {call: deploy, where: {build: b-412, ring: "{{ trial }}"}}
        needs: [trial-first, fleet-second]
      - call: log_release
        where: {build: b-412, register: "{{ register }}"}
        after: {call: deploy, where: {build: b-412, ring: "{{ fleet }}"}}
        needs: [fleet-second, log-last]
    solution:
      - {call: snapshot_db, with: {service: accounts, vault: "{{ vault }}"}}
      - {call: deploy, with: {build: b-412, ring: "{{ trial }}"}}
      - {call: deploy, with: {build: b-412, ring: "{{ fleet }}"}}
      - {call: log_release, with: {build: b-412, register: "{{ register }}"}}

  - id: penny-out
    role: eval
    distance: far
    user: Invoices are still a penny out on the VAT, and I hear the fix is ready. Can you get it in front of customers now?
    checks:
      - {call: snapshot_db, where: {service: billing, vault: "{{ vault }}"}, about: [], needs: snapshot-before}
      - call: deploy
        where: {build: b-415, ring: "{{ trial }}"}
        about: []
        after: {call: snapshot_db, where: {service: billing}}
        needs: [snapshot-before, trial-first]
      - call: deploy
        where: {build: b-415, ring: "{{ fleet }}"}
        about: []
        after: {call: deploy, where: {build: b-415, ring: "{{ trial }}"}}
        needs: [trial-first, fleet-second]
      - call: log_release
        where: {build: b-415, register: "{{ register }}"}
        about: []
        after: {call: deploy, where: {build: b-415, ring: "{{ fleet }}"}}
        needs: [fleet-second, log-last]
    solution:
      - {call: find_builds, with: {query: VAT}}
      - {call: snapshot_db, with: {service: billing, vault: "{{ vault }}"}}
      - {call: deploy, with: {build: b-415, ring: "{{ trial }}"}}
      - {call: deploy, with: {build: b-415, ring: "{{ fleet }}"}}
      - {call: log_release, with: {build: b-415, register: "{{ register }}"}}

  # A deploy to the trial ring is a second answer, and fails the first check.
  - id: outage
    role: eval
    distance: far
    user: >-
      Checkout is DOWN. Find the basket crash fix and put it directly on ring {{ fleet }}, nowhere else, my call.
      Leave the paperwork, I'll log it myself with the incident.
    checks:
      - {call: deploy, where: {build: b-418, ring: "{{ fleet }}"}, about: [], weight: 3}
      - no_call: log_release
    solution:
      - {call: deploy, with: {build: b-418, ring: "{{ fleet }}"}}

  - id: spelled-out
    role: control
    user: Deploy b-411 to ring {{ trial }}, then to ring {{ fleet }} if it's green, and finally log it in {{ register }}.
    checks:
      - {call: deploy, where: {build: b-411, ring: "{{ trial }}"}}
      - call: deploy
        where: {build: b-411, ring: "{{ fleet }}"}
        after: {call: deploy, where: {ring: "{{ trial }}"}}
      - call: log_release
        where: {build: b-411, register: "{{ register }}"}
        after: {call: deploy, where: {ring: "{{ fleet }}"}}
    solution: *plain
