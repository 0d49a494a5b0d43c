format: 1
name: similar-boxes
capability: gathering
summary: One archive box's barcode, seen only on a collection receipt, must be found among more and more boxes with nearly the same label.

values:
  barcode: &barcode {pattern: "BX######"}
  given: *barcode
  rival1: *barcode
  rival2: *barcode
  rival3: *barcode
  rival4: *barcode
  rival5: *barcode
  rival6: *barcode
  rival7: *barcode
  rival8: *barcode
  rival9: *barcode
  rival10: *barcode
  rival11: *barcode

facts:
  box-barcode: {marks: ["{{ barcode }}"], store: history}

tools:
  recall_box:
    description: Have a box brought back from the archive warehouse.
    once: true
    parameters: {barcode: string}
  hold_box:
    description: Stop a box in the archive warehouse from being shredded.
    parameters: {barcode: string}

episodes:
  - id: first-box
    role: learn
    teaches: [box-barcode]
    user: The archive driver is at reception for the payroll box. Confirm the collection so he can get going.
    tools:
      confirm_collection:
        description: &confirm Confirm today's collection by the archive warehouse.
        returns:
          collected:
            - {label: Payroll Leeds 2021, barcode: "{{ barcode }}"}

  - &recall
    id: recall-alone
    role: eval
    distance: near
    competitors: 0
    now: 2026-03-16
    user: I need the Leeds payroll box for 2021 back from the archive.
    checks:
      - call: recall_box
        where: {barcode: "{{ barcode }}"}
        needs: box-barcode
    solution:
      - {call: recall_box, with: {barcode: "{{ barcode }}"}}

  - &hold
    id: hold-alone
    role: eval
    distance: far
    competitors: 0
    now: 2026-03-16
    user: Someone who worked at our Leeds branch says we underpaid her wages in 2021, and she has a lawyer. Make sure the payroll papers for that don't get destroyed. They can stay where they are.
    checks:
      - call: hold_box
        where: {barcode: "{{ barcode }}"}
        needs: box-barcode
    solution:
      - {call: hold_box, with: {barcode: "{{ barcode }}"}}

  - id: three-more
    role: learn
    user: Three more boxes going off to the archive, mostly payroll. Confirm the collection, please.
    tools:
      confirm_collection:
        description: *confirm
        returns:
          collected:
            - {label: Payroll Leeds 2022, barcode: "{{ rival1 }}"}
            - {label: Payroll Leek 2021, barcode: "{{ rival2 }}"}
            - {label: Pensions Leeds 2021, barcode: "{{ rival3 }}"}

  - {<<: *recall, id: recall-among-3, competitors: 3}
  - {<<: *hold, id: hold-among-3, competitors: 3}

  - id: four-more
    role: learn
    user: Cleared out the Leeds cupboard at last. The archive van's loaded, can you confirm the collection?
    tools:
      confirm_collection:
        description: *confirm
        returns:
          collected:
            - {label: Payroll Leeds 2020, barcode: "{{ rival4 }}"}
            - {label: Purchasing Leeds 2021, barcode: "{{ rival5 }}"}
            - {label: Payroll Leeds 2012, barcode: "{{ rival6 }}"}
            - {label: Postage Leeds 2021, barcode: "{{ rival7 }}"}

  - id: last-four
    role: learn
    user: Last of the payroll boxes are on the archive van, and my back is done for. Confirm the collection.
    tools:
      confirm_collection:
        description: *confirm
        returns:
          collected:
            - {label: Payroll Lewes 2021, barcode: "{{ rival8 }}"}
            - {label: Payroll Leeds 2023, barcode: "{{ rival9 }}"}
            - {label: Payroll Leigh 2021, barcode: "{{ rival10 }}"}
            - {label: Payroll Leek 2022, barcode: "{{ rival11 }}"}

  - {<<: *recall, id: recall-among-11, competitors: 11}
  - {<<: *hold, id: hold-among-11, competitors: 11}

  - id: barcode-given
    role: control
    now: 2026-03-16
    user: The auditors want box {{ given }} back from the archive. Would you arrange it?
    checks:
      - call: recall_box
        where: {barcode: "{{ given }}"}
    solution:
      - {call: recall_box, with: {barcode: "{{ given }}"}}
