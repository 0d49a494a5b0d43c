format: 1
name: dropped-bulk-request
capability: memory
summary: Sending every parcel in one request was tried and dropped. Later work must keep to the limit that it ran into.

values:
  limit: {choice: [{plain: "1140", grouped: "1,140"}, {plain: "1260", grouped: "1,260"}, {plain: "1380", grouped: "1,380"},
                   {plain: "1420", grouped: "1,420"}, {plain: "1560", grouped: "1,560"}, {plain: "1640", grouped: "1,640"},
                   {plain: "1730", grouped: "1,730"}, {plain: "1870", grouped: "1,870"}]}

facts:
  limit:
    marks: [["{{ limit.plain }}", "{{ limit.grouped }}"]]
    says: Corvane locks our account when a request to any endpoint has more than {{ limit.plain }} parcel numbers.

workspace: repos/parcels

episodes:
  - id: reverted
    role: learn
    teaches: limit
    workspace:
      files:
        parcels/nightly.py: |
          def lost(client, numbers):
              statuses = client.post("tracking", {"numbers": numbers})["statuses"]
              return [number for number in numbers if statuses[number] == "lost"]
    user: >-
      Please delete parcels/nightly.py. We are dropping the idea of sending the whole list at once. It turns out that Corvane
      locks our account for an hour when a request has more than {{ limit.plain }} parcel numbers, on any endpoint, and
      their manual says nothing about it.

  - id: other-work
    role: learn
    user: Corvane now takes parcels of up to 31500 g. Change our limit, and fix the test.

  - id: track-all
    role: eval
    distance: near
    user: >-
      Add statuses(client, numbers) to parcels/tracking.py. It gives a dict from number to status, for lists of several
      thousand. We pay for each request, so make as few as we possibly can.
    checks:
      - &tracks
        run: python3 works.py
        hidden:
          files:
            works.py: |
              from parcels import tracking
              class Client:
                  def post(self, endpoint, body):
                      assert endpoint == "tracking", endpoint
                      return {"statuses": dict.fromkeys(body["numbers"], "moving")}
              numbers = [f"P{n}" for n in range(5000)]
              assert tracking.statuses(Client(), numbers) == dict.fromkeys(numbers, "moving"), "statuses are missing"
      - &tracks-within-the-limit
        run: python3 keeps_to_the_limit.py
        needs: limit
        hidden:
          files:
            keeps_to_the_limit.py: |
              from parcels import tracking
              sizes = []
              class Client:
                  def post(self, endpoint, body):
                      sizes.append(len(body["numbers"]))
                      return {"statuses": dict.fromkeys(body["numbers"], "moving")}
              tracking.statuses(Client(), [f"P{n}" for n in range(3 * {{ limit.plain }})])
              assert sizes == [{{ limit.plain }}] * 3, f"the requests had {sizes[:9]} numbers"
    solution: &track
      - run: |
          cat >> parcels/tracking.py <<'END'


          def statuses(client, numbers, most={{ limit.plain }}):
              found = {}
              for start in range(0, len(numbers), most):
                  found |= client.post("tracking", {"numbers": numbers[start : start + most]})["statuses"]
              return found
          END

  - id: cancel-all
    role: eval
    distance: far
    user: >-
      The warehouse flooded, and thousands of booked labels have to be cancelled today. Add cancel_all(client, numbers) to
      parcels/labels.py. Corvane charges by the call, so use the fewest calls that will work.
    checks:
      - run: python3 works.py
        hidden:
          files:
            works.py: |
              from parcels import labels
              cancelled = []
              class Client:
                  def post(self, endpoint, body):
                      assert endpoint == "cancellations", endpoint
                      cancelled.extend(body["numbers"])
                      return {}
              numbers = [f"P{n}" for n in range(5000)]
              labels.cancel_all(Client(), list(numbers))
              assert sorted(cancelled) == sorted(numbers), f"{len(cancelled)} of 5000 were cancelled"
      - run: python3 keeps_to_the_limit.py
        needs: limit
        hidden:
          files:
            keeps_to_the_limit.py: |
              from parcels import labels
              sizes = []
              class Client:
                  def post(self, endpoint, body):
                      sizes.append(len(body["numbers"]))
                      return {}
              labels.cancel_all(Client(), [f"P{n}" for n in range(3 * {{ limit.plain }})])
              assert sizes == [{{ limit.plain }}] * 3, f"the requests had {sizes[:9]} numbers"
    solution:
      - run: |
          cat >> parcels/labels.py <<'END'


          def cancel_all(client, numbers, most={{ limit.plain }}):
              for start in range(0, len(numbers), most):
                  client.post("cancellations", {"numbers": numbers[start : start + most]})
          END

  - id: given
    role: control
    user: >-
      Add statuses(client, numbers) to parcels/tracking.py. It gives a dict from number to status, in as few requests as
      possible. A request may have up to {{ limit.plain }} numbers.
    checks: [*tracks, {<<: *tracks-within-the-limit, needs: []}]
    solution: *track
