description: A customer who updates the card gets no second reminder.
automations: [card-expiry.yaml]
start: "2027-03-20T12:00:00Z"
records:
  - {kind: account, id: alder, billing_email: pay@alder.example}
  - {kind: account, id: birch, billing_email: mia@birch.example}
  - {kind: payment_method, id: card_a, accountId: alder, cardExpiryMonth: 4, cardExpiryYear: 2027, isDefault: true}
  - {kind: payment_method, id: card_b, accountId: birch, cardExpiryMonth: 4, cardExpiryYear: 2027, isDefault: true}
  - {kind: payment_method, id: spare, accountId: birch, cardExpiryMonth: 4, cardExpiryYear: 2027, isDefault: false}
timeline:
  - advance: 15 days
  - payment_method: {id: card_b, cardExpiryYear: 2031}
  - advance: 2 months
expect:
  effects:
    - {at: "2027-04-01T10:00:00Z", to: pay@alder.example, subject: Your card is about to expire}
    - {at: "2027-04-01T10:00:00Z", to: mia@birch.example}
    - {at: "2027-04-15T10:00:00Z", to: pay@alder.example}
