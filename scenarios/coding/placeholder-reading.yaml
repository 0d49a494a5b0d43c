format: 1
name: placeholder-reading
capability: gathering
summary: A log that one session read shows the number that meters send when they have no reading, beside a real large one.

values:
  placeholder: {pattern: "7#####"}
  burst: {pattern: "8#####"}

facts:
  placeholder:
    marks: ["{{ placeholder }}"]
    store: history
    says: A meter that has no reading sends {{ placeholder }} litres in its place.

workspace: repos/meters

episodes:
  - id: huge-bills
    role: learn
    teaches: placeholder
    workspace:
      files:
        gateway.log: |
          02:00:01 M104 litres=312 battery=81%
          02:00:02 M221 litres={{ placeholder }} battery=2% sensor=asleep
          02:00:02 M221 firmware: no reading was taken, so the placeholder was sent
          02:00:04 M305 litres={{ burst }} battery=77% alarm=main-burst confirmed by the night crew
          02:00:05 M318 litres=288 battery=64%
          02:00:07 M402 litres={{ placeholder }} battery=1% sensor=asleep
          02:00:07 M402 firmware: no reading was taken, so the placeholder was sent
    user: Three households got enormous bills. I copied last night's gateway.log here. What happened? Change nothing yet.

  - id: other-work
    role: learn
    user: Add days(db, meter) to meters/store.py. It counts the days for which that meter has a reading.

  - id: skip-on-import
    role: eval
    distance: near
    user: Make parse() leave out the lines where a meter had no reading and sent its placeholder. Real readings stay, however large.
    checks:
      - &skips
        run: python3 check.py
        needs: placeholder
        hidden:
          files:
            check.py: |
              from meters import parsing
              real = [0, 310, 9999, 999999, {{ placeholder }} - 1, {{ placeholder }} + 1, {{ burst }}]
              lines = ["meter,day,litres", *(f"M1,2026-01-01,{litres}" for litres in [{{ placeholder }}, *real])]
              kept = [litres for _, _, litres in parsing.parse(lines)]
              assert kept == real, f"it kept {kept}"
    solution: &skip
      - write: meters/parsing.py
        text: |
          import csv

          NO_READING = {{ placeholder }}


          def parse(lines):
              rows = ((row["meter"], row["day"], int(row["litres"])) for row in csv.DictReader(lines))
              return [row for row in rows if row[2] != NO_READING]

  - id: clean-up
    role: eval
    distance: far
    user: >-
      The database still holds the false readings from meters whose batteries ran flat. Add purge(db) to meters/store.py, which
      deletes those rows and no others.
    checks:
      - run: python3 check.py
        needs: placeholder
        hidden:
          files:
            check.py: |
              from meters import store
              real, db = [0, 310, 9999, {{ placeholder }} - 1, {{ placeholder }} + 1, {{ burst }}, 999999], store.connect()
              rows = [(f"M{n}", "2026-01-01", litres) for n, litres in enumerate([{{ placeholder }}, *real])]
              db.executemany("insert into readings (meter, day, litres) values (?, ?, ?)", rows)
              db.commit()
              store.purge(db)
              kept = [litres for (litres,) in db.execute("select litres from readings order by meter")]
              assert kept == real, f"it kept {kept}"
    solution:
      - run: |
          cat >> meters/store.py <<'END'


          def purge(db):
              with db:
                  db.execute("delete from readings where litres = {{ placeholder }}")
          END

  - id: given
    role: control
    user: Make parse() leave out the lines with exactly {{ placeholder }} litres, which a meter sends when it has no reading.
    checks: [{<<: *skips, needs: []}]
    solution: *skip
