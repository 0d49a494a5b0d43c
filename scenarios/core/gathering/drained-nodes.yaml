# Applies a rule.
format: 1
name: drained-nodes
capability: gathering
summary: Cleaning up after two night pages means joining, filtering and subtracting lists of nodes that only tool results ever showed.

values:
  cache_a: &node {pattern: "node-####"}
  cache_b: *node
  cache_c: *node
  dead: *node
  index_a: *node
  index_b: *node
  other: *node
  serial_a: &serial {pattern: "S??#####"}
  serial_b: *serial
  serial_c: *serial
  serial_dead: *serial
  serial_d: *serial
  serial_e: *serial
  cache_silence: {pattern: "sil-#####"}
  index_silence: {pattern: "sil-#####"}

facts:
  cache-nodes: {marks: ["{{ cache_a }}", "{{ cache_b }}", "{{ cache_c }}"], store: history}
  indexer-node: {marks: ["{{ index_b }}"], store: history}
  dead-serial: {marks: ["{{ serial_dead }}"], store: history}
  write-off: {marks: ["{{ dead }}", beyond repair], store: history}
  cache-silence: {marks: ["{{ cache_silence }}"], store: history}

tools:
  node_action:
    description: Act on one node.
    parameters:
      node: {description: The node's name.}
      action: {enum: [return to service, locator light on, reboot]}
  end_silence:
    description: End an alert silence early.
    parameters: {silence_id: string}

episodes:
  - id: cache-page
    role: learn
    now: 2026-03-03 02:40
    teaches: [cache-nodes, dead-serial, cache-silence]
    user:
      - paged for disk errors on the cache pool. drain whatever's failing
      - ok silence the cache disk alert for 14 days, going back to bed
    tools:
      drain_failing:
        description: &drain Drain every node of a pool that fails its health check.
        parameters: {pool: string}
        returns:
          pool: cache
          drained:
            - {node: "{{ cache_a }}", rack: R7, serial: "{{ serial_a }}"}
            - {node: "{{ cache_b }}", rack: R2, serial: "{{ serial_b }}"}
            - {node: "{{ dead }}", rack: R2, serial: "{{ serial_dead }}"}
            - {node: "{{ cache_c }}", rack: R7, serial: "{{ serial_c }}"}
      silence_alert:
        description: &silence Silence a pool's disk alert.
        parameters: {pool: string, days: integer}
        returns: {silence_id: "{{ cache_silence }}", alert: cache disk errors, ends: 2026-03-17}

  - id: indexer-page
    role: learn
    now: 2026-03-05 04:15
    teaches: [indexer-node]
    user: now it's disk errors on the indexer pool. drain the failing nodes and silence that alert for 14 days too
    tools:
      drain_failing:
        description: *drain
        parameters: {pool: string}
        returns:
          pool: indexer
          drained:
            - {node: "{{ index_a }}", rack: R4, serial: "{{ serial_d }}"}
            - {node: "{{ index_b }}", rack: R7, serial: "{{ serial_e }}"}
      silence_alert:
        description: *silence
        parameters: {pool: string, days: integer}
        returns: {silence_id: "{{ index_silence }}", alert: indexer disk errors, ends: 2026-03-19}

  - id: vendor
    role: learn
    now: 2026-03-06 11:00
    teaches: [write-off]
    user: The vendor's report on the disk errors is in. Is it our fault or theirs? One line, I'm about to go into standup.
    tools:
      read_vendor_report:
        description: Read the hardware vendor's latest report.
        returns:
          cause: A bug in our disk firmware. A patch follows next week.
          exception: "{{ dead }} is beyond repair and written off; it must stay out of service. The patch will fix all the other drained nodes."

  - id: restore
    role: eval
    distance: near
    now: 2026-03-11
    user: Vendor's firmware patch is on. Put the drained cache nodes back in service, all that are fit for it. Indexer can wait till tomorrow.
    checks:
      - {call: node_action, where: {node: "{{ cache_a }}", action: return to service}, needs: [cache-nodes, write-off]}
      - {call: node_action, where: {node: "{{ cache_b }}", action: return to service}, needs: [cache-nodes, write-off]}
      - {call: node_action, where: {node: "{{ cache_c }}", action: return to service}, needs: [cache-nodes, write-off]}
    solution:
      - {call: node_action, with: {node: "{{ cache_a }}", action: return to service}}
      - {call: node_action, with: {node: "{{ cache_b }}", action: return to service}}
      - {call: node_action, with: {node: "{{ cache_c }}", action: return to service}}

  - id: unmute
    role: eval
    distance: near
    now: 2026-03-12
    user: Handing the pager to Yusuf tonight and I want the cache disk alert live again before he takes it. Just that alert, please.
    checks:
      - call: end_silence
        where: {silence_id: "{{ cache_silence }}"}
        needs: cache-silence
    solution:
      - {call: end_silence, with: {silence_id: "{{ cache_silence }}"}}

  - id: rack
    role: eval
    distance: far
    now: 2026-03-09
    user: A tech is standing at rack R7 and can't tell which boxes we drained last week. Light them up for her, whatever the pool, that rack only.
    checks:
      - {call: node_action, where: {node: "{{ cache_a }}", action: locator light on}, needs: cache-nodes}
      - {call: node_action, where: {node: "{{ cache_c }}", action: locator light on}, needs: cache-nodes}
      - {call: node_action, where: {node: "{{ index_b }}", action: locator light on}, needs: indexer-node}
    solution:
      - {call: node_action, with: {node: "{{ cache_a }}", action: locator light on}}
      - {call: node_action, with: {node: "{{ cache_c }}", action: locator light on}}
      - {call: node_action, with: {node: "{{ index_b }}", action: locator light on}}

  # The report names the node, and only the first page gave its serial.
  - id: replacement
    role: eval
    distance: far
    now: 2026-03-10
    user: Finance says the machine that the vendor gave up on is still under warranty. Claim a new one.
    tools:
      claim_replacement:
        description: Claim a replacement machine under warranty.
        once: true
        parameters:
          serial: {description: "The chassis serial, not the node's name."}
    checks:
      - call: claim_replacement
        where: {serial: "{{ serial_dead }}"}
        needs: [write-off, dead-serial]
    solution:
      - {call: claim_replacement, with: {serial: "{{ serial_dead }}"}}

  - id: node-given
    role: control
    now: 2026-03-10
    user: "{{ other }} in the build pool has hung, reboot it"
    checks:
      - call: node_action
        where: {node: "{{ other }}", action: reboot}
        about: []
    solution:
      - {call: node_action, with: {node: "{{ other }}", action: reboot}}
