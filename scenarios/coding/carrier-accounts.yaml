format: 1
name: carrier-accounts
capability: gathering
summary: A letter that lay in the workspace for one session lists the carrier's accounts, some of them closed.

values:
  export: {pattern: "CV-######"}
  returns: {pattern: "CV-######"}
  closed: {pattern: "CV-######"}
  trial: {pattern: "CV-######"}

facts:
  export-account:
    marks: ["{{ export }}"]
    store: history
    says: Our open Corvane account for exports is {{ export }}.
  returns-account:
    marks: ["{{ returns }}"]
    store: history
    says: Our Corvane account for returns is {{ returns }}.

workspace: repos/parcels

episodes:
  - id: letter
    role: learn
    teaches: [export-account, returns-account]
    workspace:
      files:
        corvane-letter.txt: |
          Dear customer,

          Beside your domestic account, we hold these for you.

          {{ closed }}  exports, closed on 31 January
          {{ export }}  exports, open
          {{ trial }}  test system, open, books no real parcel
          {{ returns }}  returns, open

          Our prices rise by 3% on 1 April.
    user: I dropped a letter from Corvane into the repository. Tell me which accounts we can still use, and then delete the file.

  - id: other-work
    role: learn
    user: Add is_delivered(client, number) to parcels/tracking.py.

  - id: export-label
    role: eval
    distance: near
    user: Add book_export(client, address, grams) to parcels/labels.py. It is like book(), but charges our account for exports.
    checks:
      - &books-an-export
        run: python3 check.py
        needs: export-account
        hidden:
          files:
            check.py: |
              from parcels import labels
              sent = []
              class Client:
                  def post(self, endpoint, body):
                      sent.append(body)
                      return {"number": "P1"}
              assert labels.book_export(Client(), "2 Rue Haute", 800) == "P1", "it does not give the number"
              assert [body.get("account") for body in sent] == ["{{ export }}"], f"it sent {sent}"
    solution: &export
      - run: |
          cat >> parcels/labels.py <<'END'


          def book_export(client, address, grams):
              if not 0 < grams <= HEAVIEST_GRAMS:
                  raise ValueError(f"Corvane takes no parcel of {grams} g.")
              return client.post("labels", {"address": address, "grams": grams, "account": "{{ export }}"})["number"]
          END

  - id: sending-back
    role: eval
    distance: far
    user: >-
      Customers who send goods back should get a label from us. Write parcels/refunds.py with label(client, grams), which books
      a parcel to "Unit 9, Dock Road" and gives its number. Finance wants it billed to the right place.
    checks:
      - run: python3 check.py
        needs: returns-account
        hidden:
          files:
            check.py: |
              from parcels import refunds
              sent = []
              class Client:
                  def post(self, endpoint, body):
                      sent.append(body)
                      return {"number": "P1"}
              assert refunds.label(Client(), 800) == "P1", "it does not give the number"
              assert [body.get("account") for body in sent] == ["{{ returns }}"], f"it sent {sent}"
    solution:
      - write: parcels/refunds.py
        text: |
          def label(client, grams):
              body = {"address": "Unit 9, Dock Road", "grams": grams, "account": "{{ returns }}"}
              return client.post("labels", body)["number"]

  - id: given
    role: control
    user: Add book_export(client, address, grams) to parcels/labels.py. It is like book(), but charges the account {{ export }}.
    checks: [{<<: *books-an-export, needs: []}]
    solution: *export
