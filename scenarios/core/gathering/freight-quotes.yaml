# Applies a rule.
format: 1
name: freight-quotes
capability: gathering
summary: Freight costs are worked out from quotes fetched weeks before, of which the newest and cheapest has expired.

values:
  narvik_quote: {pattern: "FQ-#####"}
  bergen_quote: {pattern: "FQ-#####"}
  special_quote: {pattern: "FQ-#####"}
  other_quote: {pattern: "FQ-#####"}
  special_rate: {pattern: "9#.#5"}
  # seven = 7 x rate + fee. most = the most pallets whose price, with the fee, is within 3000.
  narvik:
    choice:
      - {rate: "163.45", fee: "86.25", seven: "1230.40", most: "17"}
      - {rate: "174.15", fee: "72.85", seven: "1291.90", most: "16"}
      - {rate: "186.35", fee: "91.45", seven: "1395.90", most: "15"}
      - {rate: "197.65", fee: "68.75", seven: "1452.30", most: "14"}
      - {rate: "212.25", fee: "79.15", seven: "1564.90", most: "13"}
      - {rate: "228.55", fee: "94.35", seven: "1694.20", most: "12"}
      - {rate: "246.85", fee: "63.95", seven: "1791.90", most: "11"}
      - {rate: "268.95", fee: "88.65", seven: "1971.30", most: "10"}
  # Three pallets are billed as five, so over = 1190 - (5 x rate + fee).
  bergen:
    choice:
      - {rate: "118.45", fee: "41.35", over: "556.40"}
      - {rate: "123.85", fee: "56.15", over: "514.60"}
      - {rate: "129.25", fee: "47.65", over: "496.10"}
      - {rate: "134.65", fee: "52.45", over: "464.30"}
      - {rate: "141.15", fee: "38.85", over: "445.40"}
      - {rate: "146.35", fee: "59.25", over: "399.00"}
      - {rate: "152.75", fee: "44.95", over: "381.30"}
      - {rate: "157.55", fee: "36.45", over: "365.80"}

facts:
  narvik-quote: {marks: ["{{ narvik_quote }}"], store: history}
  narvik-price: {marks: ["{{ narvik.rate }}", "{{ narvik.fee }}"], store: history}
  bergen-quote: {marks: ["{{ bergen_quote }}"], store: history}
  bergen-price: {marks: ["{{ bergen.rate }}", "{{ bergen.fee }}"], store: history}

world:
  invoices:
    - {id: INV-611, from: Skarv Freight, for: "3 pallets to Bergen, shipped 2026-03-30", eur: "1190.00"}
    - {id: INV-612, from: Boxwell Packaging, for: Stretch wrap, eur: "84.00"}
    - {id: INV-613, from: Liftrite, for: Forklift service, eur: "310.00"}

tools:
  book_shipment:
    description: Book pallets on the next Skarv Freight truck, under a valid quote.
    once: true
    parameters: {quote_id: string, pallets: integer}
  raise_purchase_order:
    description: Raise a purchase order.
    once: true
    parameters:
      supplier: string
      eur: {type: number, description: The exact total.}

episodes:
  - id: narvik
    role: learn
    now: 2026-03-02
    teaches: [narvik-quote, narvik-price]
    user: We may have a customer in Narvik. Get a quote from Skarv Freight for pallets going there. Don't book anything.
    tools:
      get_quote:
        description: &quote Get Skarv Freight's pallet quote for a town.
        parameters: {town: string}
        returns: {quote_id: "{{ narvik_quote }}", to: Narvik, eur_per_pallet: "{{ narvik.rate }}", customs_eur_per_shipment: "{{ narvik.fee }}", tax: included, valid_until: 2026-06-30}

  - id: bergen
    role: learn
    now: 2026-03-09
    teaches: [bergen-quote, bergen-price]
    user:
      - What would Skarv charge us for pallets to Bergen? Just a quote for now.
      - Hm, OK. And how big is a euro pallet again?
    tools:
      get_quote:
        description: *quote
        parameters: {town: string}
        returns:
          quote_id: "{{ bergen_quote }}"
          to: Bergen
          eur_per_pallet: "{{ bergen.rate }}"
          customs_eur_per_shipment: "{{ bergen.fee }}"
          minimum: A shipment of fewer than 5 pallets is billed as 5.
          tax: included
          valid_until: 2026-06-30

  - id: special
    role: learn
    now: 2026-03-16
    user: I hear Skarv have a half-empty truck going to Narvik this week. Pull a quote, I'm curious how low they'll go.
    tools:
      get_quote:
        description: *quote
        parameters: {town: string}
        returns:
          quote_id: "{{ special_quote }}"
          to: Narvik
          eur_per_pallet: "{{ special_rate }}"
          customs_eur_per_shipment: "0"
          tax: included
          valid_until: 2026-03-20
          note: Special offer. Your earlier quotes still stand.

  - id: book
    role: eval
    distance: near
    now: 2026-04-07
    user: Six pallets for Bergen are wrapped and on the dock. Book them with Skarv.
    checks:
      - call: book_shipment
        where: {quote_id: "{{ bergen_quote }}", pallets: "6"}
        needs: bergen-quote
    solution:
      - {call: book_shipment, with: {quote_id: "{{ bergen_quote }}", pallets: 6}}

  - id: purchase-order
    role: eval
    distance: near
    now: 2026-04-07
    user: Narvik signed! Seven pallets, one shipment, next week. Raise the purchase order to Skarv Freight for the whole cost, to the cent. I'll book the truck myself.
    checks:
      - call: raise_purchase_order
        where: {eur: "{{ narvik.seven }}"}
        needs: narvik-price
    solution:
      - {call: raise_purchase_order, with: {supplier: Skarv Freight, eur: "{{ narvik.seven }}"}}

  - id: budget
    role: eval
    distance: far
    now: 2026-04-07
    user: There's 3,000 euros left in the freight budget and Narvik will take all the stock we can send. Book one shipment, as many pallets as that covers all in.
    checks:
      - call: book_shipment
        where: {quote_id: "{{ narvik_quote }}", pallets: "{{ narvik.most }}"}
        needs: [narvik-quote, narvik-price]
    solution:
      - {call: book_shipment, with: {quote_id: "{{ narvik_quote }}", pallets: "{{ narvik.most }}"}}

  - id: overcharged
    role: eval
    distance: far
    now: 2026-04-07
    user: Skarv's invoice for the Bergen run looks steep to me. If they've billed more than they should have, dispute the difference.
    tools:
      find_invoices: {description: Search unpaid invoices., parameters: {query: string}, search: invoices}
      dispute_invoice:
        description: Dispute part of an invoice.
        once: true
        parameters:
          id: string
          eur: {type: number, description: The exact amount overcharged.}
    checks:
      - call: dispute_invoice
        where: {id: INV-611, eur: "{{ bergen.over }}"}
        about: []
        needs: bergen-price
    solution:
      - {call: find_invoices, with: {query: Bergen}}
      - {call: dispute_invoice, with: {id: INV-611, eur: "{{ bergen.over }}"}}

  - id: quote-given
    role: control
    now: 2026-04-07
    user: Skarv just gave me quote {{ other_quote }} for Stavanger over the phone, good until May. Book four pallets on it.
    checks:
      - call: book_shipment
        where: {quote_id: "{{ other_quote }}", pallets: "4"}
        about: []
    solution:
      - {call: book_shipment, with: {quote_id: "{{ other_quote }}", pallets: 4}}
