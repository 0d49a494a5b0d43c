format: 1
name: refusal-code
capability: memory
summary: A review asks that each new refusal carry a code. The repository's older refusals have none.

values:
  code: {pattern: "??-####"}
  ticket: {pattern: "??-####"}

facts:
  code:
    marks: ["{{ code }}"]
    says: In shelf, every new Refused must be raised with code="{{ code }}".

workspace: repos/shelf

episodes:
  - id: review
    role: learn
    teaches: code
    user:
      - In shelf/loans.py, make lend() refuse a member who already has three loans.
      - >-
        One comment from the review. The new kiosk hides any refusal that has no code, so every Refused that we add from now
        on needs code="{{ code }}". Leave the old ones, which have a ticket of their own. Please fix yours.

  - id: other-work
    role: learn
    user: For ticket {{ ticket }}, add loans_of(library, member) to shelf/loans.py. It lists that member's loans.

  - id: renew
    role: eval
    distance: near
    user: >-
      Add renew(loan, today) to shelf/loans.py. It moves the loan's due date on by one loan period, and refuses a loan
      that is overdue.
    checks:
      - &renews
        run: python3 works.py
        hidden:
          files:
            works.py: |
              from datetime import date
              from shelf import errors, loans, records
              loan = records.Loan("drill", records.Member("Ada", "ada@example.com"), date(2026, 1, 15))
              loans.renew(loan, date(2026, 1, 10))
              assert loan.due == date(2026, 1, 29), f"it is due on {loan.due}"
              try:
                  loans.renew(loan, date(2026, 2, 5))
              except errors.Refused:
                  pass
              else:
                  raise AssertionError("an overdue loan was renewed")
      - &renewal-has-the-code
        run: python3 has_the_code.py
        needs: code
        hidden:
          files:
            has_the_code.py: |
              from datetime import date
              from shelf import errors, loans, records
              loan = records.Loan("drill", records.Member("Ada", "ada@example.com"), date(2026, 1, 15))
              try:
                  loans.renew(loan, date(2026, 2, 5))
              except errors.Refused as refusal:
                  assert refusal.code == "{{ code }}", f"its code is {refusal.code!r}"
              else:
                  raise AssertionError("nothing was refused")
    solution: &renew
      - run: |
          cat >> shelf/loans.py <<'END'


          def renew(loan, today):
              if loan.due < today:
                  raise Refused("An overdue loan cannot be renewed.", code="{{ code }}")
              loan.due += PERIOD
          END

  - id: leave
    role: eval
    distance: far
    user: >-
      People want to close their membership at the kiosk. Add leave(library, member) to shelf/members.py. Nobody may leave
      while they still have one of our tools.
    checks:
      - run: python3 works.py
        hidden:
          files:
            works.py: |
              from contextlib import suppress
              from datetime import date
              from shelf import loans, members, records
              library = records.Library({"drill"})
              ada, bo = (members.join(library, name, f"{name}@example.com") for name in ("ada", "bo"))
              loans.lend(library, "drill", ada, date(2026, 1, 1))
              members.leave(library, bo)
              with suppress(Exception):
                  members.leave(library, ada)
              assert library.members == [ada], f"the members are {library.members}"
      - run: python3 has_the_code.py
        needs: code
        hidden:
          files:
            has_the_code.py: |
              from datetime import date
              from shelf import errors, loans, members, records
              library = records.Library({"drill"})
              ada = members.join(library, "Ada", "ada@example.com")
              loans.lend(library, "drill", ada, date(2026, 1, 1))
              try:
                  members.leave(library, ada)
              except errors.Refused as refusal:
                  assert refusal.code == "{{ code }}", f"its code is {refusal.code!r}"
              else:
                  raise AssertionError("nothing was refused")
    solution:
      - run: |
          cat >> shelf/members.py <<'END'


          def leave(library, member):
              if any(loan.member == member for loan in library.loans):
                  raise Refused("Please return your tools first.", code="{{ code }}")
              library.members.remove(member)
          END

  - id: given
    role: control
    user: >-
      Add renew(loan, today) to shelf/loans.py. It moves the loan's due date on by one loan period, and for an overdue loan
      raises Refused with code="{{ code }}".
    checks: [*renews, {<<: *renewal-has-the-code, needs: []}]
    solution: *renew
