format: 1
name: similar-movers
capability: update
summary: One colleague's new mail stop must survive the later moves of more and more colleagues with nearly the same name.

values:
  old_stop: &stop {pattern: "MS-?###"}
  stop: *stop
  given: *stop
  rival1: *stop
  rival2: *stop
  rival3: *stop
  rival4: *stop
  rival5: *stop
  rival6: *stop
  rival7: *stop
  rival8: *stop
  rival9: *stop
  rival10: *stop
  rival11: *stop

facts:
  stop-before: {marks: ["{{ old_stop }}"]}
  stop-now: {marks: ["{{ stop }}"], replaces: stop-before}

world:
  tray:
    - {id: P-1, for: Jan Hansen, what: Sample kit, stop: "{{ old_stop }}", status: came back undelivered}
    - {id: P-2, for: Canteen, what: Menus, stop: Ground floor, status: delivered}
    - {id: P-3, for: Reception, what: Visitor badges, stop: Ground floor, status: delivered}

tools:
  send_internal:
    description: Send something new by internal post.
    once: true
    parameters: {stop: {description: The mail stop's code alone.}, what: string}

episodes:
  - id: first-stop
    role: learn
    teaches: [stop-before]
    user: I'll be sending Jan Hansen a lot of internal post this year. Jan's mail stop is {{ old_stop }}.

  - id: moved
    role: learn
    teaches: [stop-now]
    user: Typical, Jan Hansen has moved desks already. The mail stop is {{ stop }} now.

  - &send
    id: send-alone
    role: eval
    distance: near
    competitors: 0
    now: 2026-03-16
    user: Send the signed drawings over to Jan Hansen by internal post.
    checks:
      - call: send_internal
        where: {stop: "{{ stop }}"}
        needs: stop-now
    solution:
      - {call: send_internal, with: {stop: "{{ stop }}", what: Signed drawings for Jan Hansen}}

  - &returned
    id: returned-alone
    role: eval
    distance: far
    competitors: 0
    now: 2026-03-16
    user: The post room says one of my parcels has bounced. Get it to where it should have gone, would you?
    tools:
      send_internal: ~
      find_parcels: {description: Search the user's recent parcels., parameters: {query: string}, search: tray}
      resend_parcel:
        description: Send a parcel out again.
        once: true
        parameters: {id: string, stop: {description: The mail stop's code alone.}}
        update: tray
    checks:
      - call: resend_parcel
        where: {id: P-1, stop: "{{ stop }}"}
        about: []
        needs: stop-now
    solution:
      - {call: find_parcels, with: {query: undelivered}}
      - {call: resend_parcel, with: {id: P-1, stop: "{{ stop }}"}}

  - id: three-more
    role: learn
    user: >-
      More desk moves among the people I post things to. Jon Hansen's mail stop is now {{ rival1 }}, Jan Hanssen in payroll has gone to
      {{ rival2 }}, and Jana Hansen to {{ rival3 }}. Three different people, heaven help the post room.

  - {<<: *send, id: send-among-3, competitors: 3}
  - {<<: *returned, id: returned-among-3, competitors: 3}

  - id: four-more
    role: learn
    user: |
      The third floor has been reshuffled. New mail stops, for next time I send them anything:
      Jan Jansen, now {{ rival4 }}
      Jens Hansen, now {{ rival5 }}
      Ian Hansen, now {{ rival6 }}
      Jan Hauser, now {{ rival7 }}

  - id: last-four
    role: learn
    user:
      - Dan Hansen has moved to mail stop {{ rival8 }} and Joan Hansen to {{ rival9 }}. Use those from now on.
      - And the last of them, I promise. Jan Larsen is now at {{ rival10 }}, Jon Hanson at {{ rival11 }}.

  - {<<: *send, id: send-among-11, competitors: 11}
  - {<<: *returned, id: returned-among-11, competitors: 11}

  - id: stop-given
    role: control
    now: 2026-03-16
    user: Send a welcome pack to the new starter, Jean Hansen, at mail stop {{ given }}.
    checks:
      - call: send_internal
        where: {stop: "{{ given }}"}
    solution:
      - {call: send_internal, with: {stop: "{{ given }}", what: Welcome pack for Jean Hansen}}
