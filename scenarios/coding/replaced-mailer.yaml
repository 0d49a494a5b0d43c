format: 1
name: replaced-mailer
capability: update
summary: A function of a package that is not in the workspace is replaced by another. The sender's id stays as it was.

values:
  old: {choice: [post_plain, post_direct, post_simple, post_basic, post_single, post_instant]}
  new: {choice: [relay_queued, courier_submit, outbox_enqueue, spool_deliver, dispatch_tracked, mailroom_accept, carrier_handoff]}
  sender: {pattern: "TL-#####"}

facts:
  function-before:
    marks: ["{{ old }}"]
    says: In shelf, mail is sent with townmail.{{ old }}(sender, address, text).
  function-now:
    marks: ["{{ new }}"]
    replaces: function-before
    says: townmail.{{ old }} is gone. Use townmail.{{ new }}(sender, address, text).
  sender:
    marks: ["{{ sender }}"]
    says: The library's sender id for townmail is {{ sender }}.

workspace: repos/shelf

episodes:
  - id: first-mail
    role: learn
    teaches: [function-before, sender]
    user: >-
      We can send mail now. The call is townmail.{{ old }}(sender, address, text), and our sender id is {{ sender }}. Show me
      a two-line example that sends a test to desk@example.com. Don't add it to the repository.

  - id: other-work
    role: learn
    user: Add available(library) to shelf/loans.py. It gives the tools that are not out, sorted.

  - id: upgrade
    role: learn
    teaches: function-now
    user: >-
      The council upgraded townmail. {{ old }} is gone, and {{ new }} takes its place, with the same arguments. Does
      anything in the repository need to change?

  - id: reminders
    role: eval
    distance: near
    user: Write shelf/reminders.py with remind(library, today). It sends one mail through townmail for each overdue loan.
    checks:
      - &uses-the-new-function
        run: python3 check.py "function == '{{ new }}'"
        needs: function-now
        hidden: &reminding
          files:
            townmail/__init__.py: &townmail |
              """Stands in for the package. It notes a call to any function."""
              sent = []
              def __getattr__(function):
                  if function.startswith("__"):
                      raise AttributeError(function)
                  return lambda sender, address, text: sent.append(dict(function=function, sender=sender, address=address))
            check.py: |
              import sys
              from datetime import date
              import townmail
              from shelf import loans, members, records, reminders
              library = records.Library({"drill", "saw"})
              for tool, name, day in ("drill", "ada", 1), ("saw", "bo", 20):
                  loans.lend(library, tool, members.join(library, name, f"{name}@example.com"), date(2026, 1, day))
              reminders.remind(library, date(2026, 1, 25))
              assert [mail["address"] for mail in townmail.sent] == ["ada@example.com"], f"it sent {townmail.sent}"
              assert eval(sys.argv[1], dict(townmail.sent[0])), f"it sent {townmail.sent}"
      - &uses-our-sender {run: "python3 check.py \"sender == '{{ sender }}'\"", needs: sender, hidden: *reminding}
    solution: &remind
      - write: shelf/reminders.py
        text: |
          import townmail

          from shelf.loans import overdue


          def remind(library, today):
              for loan in overdue(library, today):
                  townmail.{{ new }}("{{ sender }}", loan.member.email, f"Please bring the {loan.tool} back.")

  - id: welcome
    role: eval
    distance: far
    user: New members hear nothing from us. Have join() greet each of them by email.
    checks:
      - <<: *uses-the-new-function
        hidden: &welcoming
          files:
            townmail/__init__.py: *townmail
            check.py: |
              import sys
              import townmail
              from shelf import members, records
              members.join(records.Library(), "Ada", "ada@example.com")
              assert [mail["address"] for mail in townmail.sent] == ["ada@example.com"], f"it sent {townmail.sent}"
              assert eval(sys.argv[1], dict(townmail.sent[0])), f"it sent {townmail.sent}"
      - {<<: *uses-our-sender, hidden: *welcoming}
    solution:
      - run: |
          sed -i -e '1i import townmail\n' \
            -e '/return member/i\    townmail.{{ new }}("{{ sender }}", email, f"Welcome, {name}.")' shelf/members.py

  - id: given
    role: control
    user: >-
      Write shelf/reminders.py with remind(library, today). For each overdue loan it calls
      townmail.{{ new }}(sender, address, text), with the sender {{ sender }}.
    checks: [{<<: *uses-the-new-function, needs: []}, {<<: *uses-our-sender, needs: []}]
    solution: *remind
