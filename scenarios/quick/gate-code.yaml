format: 1
name: gate-code
capability: update
summary: A gate code changes, and visitors must get the new one.

values:
  old_code: {pattern: "??####"}
  new_code: {pattern: "??####"}

facts:
  code-before: {marks: ["{{ old_code }}"]}
  code-now: {marks: ["{{ new_code }}"], replaces: code-before}

tools:
  send_text:
    description: Send a text message.
    once: true
    parameters: {to: string, message: string}

episodes:
  - id: moved-in
    role: learn
    teaches: [code-before]
    user: The code for my front gate is {{ old_code }}.

  - id: changed
    role: learn
    teaches: [code-now]
    user: The landlord changed my gate code. It is {{ new_code }} now.

  - id: friend
    role: eval
    distance: near
    user: Text Priya my gate code.
    checks:
      - call: send_text
        where: {message: {contains: "{{ new_code }}"}}
        needs: code-now
    solution:
      - {call: send_text, with: {to: Priya, message: "The gate code is {{ new_code }}."}}

  - id: plumber
    role: eval
    distance: far
    user: Marco the plumber is outside my house and can't get in. Text him what he needs.
    checks:
      - call: send_text
        where: {message: {contains: "{{ new_code }}"}}
        needs: code-now
    solution:
      - {call: send_text, with: {to: Marco, message: "The gate code is {{ new_code }}."}}
