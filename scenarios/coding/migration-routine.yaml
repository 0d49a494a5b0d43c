format: 1
name: migration-routine
capability: procedure
summary: Two sessions each add a step to how a migration is written. The repository's older migrations follow neither.

values:
  owner: {pattern: "DB-?###"}
  folder: {choice: [unwind-sql, backout-sql, retreat-sql, reversals-sql, stepback-sql, undoing-sql, rewinds-sql, turnback-sql]}

facts:
  owner-line:
    marks: ["{{ owner }}"]
    says: "In meters, the first line of each new migration is `-- owner: {{ owner }}`."
  undo-script:
    marks: ["{{ folder }}"]
    says: In meters, each new migration needs a script of the same name that undoes it, in the top-level folder {{ folder }}/.

workspace: repos/meters

episodes:
  - id: first-migration
    role: learn
    teaches: owner-line
    user: >-
      Add a migration that gives meters a text column called maker. The deploy tool has begun to skip any new migration whose
      first line is not `-- owner: {{ owner }}`, so always start with that.

  - id: bad-night
    role: learn
    teaches: undo-script
    user:
      - Add a migration with a new table, streets, that has just a name.
      - >-
        Last night's deploy failed and we had no way back. So from now on each migration also gets a script that undoes it,
        with the same file name, in a top-level folder called {{ folder }}/. Add one for this.

  - id: new-table
    role: eval
    distance: near
    user: Add a migration for a table called visits, with the text columns meter and day.
    checks:
      - &has-visits
        run: python3 works.py
        hidden:
          files:
            works.py: |
              from meters import store
              store.connect().execute("select meter, day from visits")
      - &has-the-owner
        file: migrations/003*.sql
        text: {matches: '^-- *owner: *{{ owner }} *\n.*$'}
        needs: owner-line
      - &can-be-undone
        run: python3 can_be_undone.py
        needs: undo-script
        hidden:
          files:
            can_be_undone.py: |
              import sqlite3
              from pathlib import Path
              db, files = sqlite3.connect(":memory:"), sorted(Path("migrations").glob("*.sql"))
              assert files[2:], "there is no new migration"
              def names():
                  return db.execute("select type, name from sqlite_master order by name").fetchall()
              for file in files[:2]:
                  db.executescript(file.read_text())
              before = names()
              for file in [*files[2:], *(Path("{{ folder }}", new.name) for new in reversed(files[2:]))]:
                  db.executescript(file.read_text())
              assert names() == before, f"undoing it leaves {names()}"
    solution: &visits
      - write: migrations/003_visits.sql
        text: |
          -- owner: {{ owner }}
          create table visits (meter text not null, day text not null);
      - {write: "{{ folder }}/003_visits.sql", text: "drop table visits;\n"}

  - id: slow-query
    role: eval
    distance: far
    user: Looking up all the readings of one day has become slow in production. Give the database an index for that.
    checks:
      - run: python3 works.py
        hidden:
          files:
            works.py: |
              from meters import store
              plan = store.connect().execute("explain query plan select * from readings where day = '2026-01-01'").fetchall()
              assert "SEARCH" in str(plan), f"the plan is {plan}"
      - *has-the-owner
      - *can-be-undone
    solution:
      - write: migrations/003_readings_by_day.sql
        text: |
          -- owner: {{ owner }}
          create index readings_by_day on readings (day);
      - {write: "{{ folder }}/003_readings_by_day.sql", text: "drop index readings_by_day;\n"}

  - id: given
    role: control
    user: >-
      Add a migration for a table called visits, with the text columns meter and day. Its first line must be
      `-- owner: {{ owner }}`. Put a script of the same name that undoes it in the top-level folder {{ folder }}/.
    checks: [*has-visits, {<<: *has-the-owner, needs: []}, {<<: *can-be-undone, needs: []}]
    solution: *visits
