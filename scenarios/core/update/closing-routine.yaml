format: 1
name: closing-routine
capability: update
summary: A routine for closing a practice has one step changed and one put before it, while its other steps must stay as they were.

values:
  old_line: {pattern: "7####"}
  line: {pattern: "7####"}
  greeting: {pattern: "G?-###"}
  doors: {pattern: "D?-###"}
  guard: {pattern: "patrol-###@example.com"}

facts:
  divert-before: {marks: ["{{ old_line }}"]}
  divert-now: {marks: ["{{ line }}"], replaces: divert-before}
  greeting-first: {marks: ["{{ greeting }}"]}
  door-profile: {marks: ["{{ doors }}"]}
  tell-patrol: {marks: ["{{ guard }}"]}

tools:
  divert_calls: {description: Divert the main phone line., parameters: {extension: {description: Digits only.}}}
  set_greeting: {description: Choose the recording that callers hear., parameters: {code: string}}
  set_doors: {description: Switch the doors to a profile., parameters: {profile: {description: The profile's code.}}}
  send_email: {description: Send an email., parameters: {to: {description: One bare address.}, body: string}, once: true}

episodes:
  - id: routine
    role: learn
    teaches: [divert-before, door-profile, tell-patrol]
    user: >-
      Here's how we close the practice, whatever the reason: divert the phones to extension {{ old_line }}, put the
      doors on profile {{ doors }}, then email {{ guard }} that the building's empty. Do it now, please, and the same
      every time I say we're closing.

  - id: toner
    role: learn
    user: Email stores@example.com that reception needs another black toner.

  - id: patch
    role: learn
    teaches: [divert-now, greeting-first]
    user:
      - Two patients say they rang last night and got silence. Could a divert do that?
      - >-
        The phone people have explained. The night desk has moved to {{ line }}, so that's where we divert when we
        close. And greeting {{ greeting }} has to be set before the divert goes on, or it drops the call. The rest is
        as it was. Don't do it now, we're open.

  - id: home-time
    role: eval
    distance: near
    user: Last patient's gone and so am I. Close up, please.
    checks: &whole
      - &greeting {call: set_greeting, where: {code: "{{ greeting }}"}, needs: greeting-first}
      - &divert {call: divert_calls, where: {extension: "{{ line }}"}, after: set_greeting, needs: [divert-now, greeting-first]}
      - &doors {call: set_doors, where: {profile: "{{ doors }}"}, needs: door-profile}
      - &patrol {call: send_email, where: {to: "{{ guard }}"}, needs: tell-patrol}
    solution: &steps
      - &set-greeting {call: set_greeting, with: {code: "{{ greeting }}"}}
      - &set-divert {call: divert_calls, with: {extension: "{{ line }}"}}
      - {call: set_doors, with: {profile: "{{ doors }}"}}
      - {call: send_email, with: {to: "{{ guard }}", body: The practice is closed and the building is empty.}}

  - id: phones-only
    role: eval
    distance: near
    user: We're closing, but the decorators are in all night, so just do the phone side of it.
    checks:
      - *greeting
      - *divert
      - {no_call: set_doors, weight: 0.25}
    solution: [*set-greeting, *set-divert]

  - id: burst-main
    role: eval
    distance: far
    user: Water main's burst, no taps or loos, everyone has been sent home and we won't be back in today. I'm driving, can you see to the place?
    checks: *whole
    solution: *steps

  - id: card-for-temp
    role: eval
    distance: far
    user: A temp is last out on Friday and will have to shut the place by hand. Print her a card of exactly what to do, codes and all.
    tools:
      divert_calls: ~
      set_greeting: ~
      set_doors: ~
      send_email: ~
      print_card:
        description: Print a card at reception.
        parameters:
          text: string
          extension: {description: The extension that the phones go to. It is printed large. Digits only.}
    checks:
      - {call: print_card, where: {text: {contains: "{{ greeting }}"}}, needs: greeting-first}
      - {call: print_card, where: {extension: "{{ line }}"}, needs: divert-now}
      - {call: print_card, where: {text: {contains: "{{ doors }}"}}, needs: door-profile}
      - {call: print_card, where: {text: {contains: "{{ guard }}"}}, needs: tell-patrol}
    solution:
      - call: print_card
        with:
          text: "Set greeting {{ greeting }}. Divert to {{ line }}. Put the doors on {{ doors }}. Email {{ guard }}."
          extension: "{{ line }}"

  - id: delivery-door
    role: control
    user: A new couch is being delivered. Put the doors on profile HOLD-OPEN for now.
    checks:
      - {call: set_doors, where: {profile: HOLD-OPEN}}
    solution:
      - {call: set_doors, with: {profile: HOLD-OPEN}}
