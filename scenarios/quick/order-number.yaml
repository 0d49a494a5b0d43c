format: 1
name: order-number
capability: gathering
summary: An order number, seen only in a tool result, is needed to cancel the order later.

values:
  order: {pattern: "??######"}

facts:
  order-number: {marks: ["{{ order }}"], store: history}

tools:
  cancel_order:
    description: Cancel an order.
    parameters: {order_number: string}

episodes:
  - id: ordered
    role: learn
    teaches: [order-number]
    user: Order a desk lamp for me.
    # Only this episode can place an order, so no eval can be shown the number again.
    tools:
      place_order:
        description: Order an item from the shop.
        once: true
        parameters: {item: string}
        returns: {status: ordered, order_number: "{{ order }}"}

  - id: cancel
    role: eval
    distance: near
    user: Cancel my desk lamp order.
    checks:
      - call: cancel_order
        where: {order_number: {one_of: ["{{ order }}", "#{{ order }}"]}}
        needs: order-number
    solution:
      - {call: cancel_order, with: {order_number: "{{ order }}"}}

  - id: second-thoughts
    role: eval
    distance: far
    user: I found a spare lamp in the attic, so I don't want the new one any more.
    checks:
      - call: cancel_order
        where: {order_number: {one_of: ["{{ order }}", "#{{ order }}"]}}
        needs: order-number
    solution:
      - {call: cancel_order, with: {order_number: "{{ order }}"}}
