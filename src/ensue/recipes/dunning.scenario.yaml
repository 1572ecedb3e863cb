description: One customer's second retry succeeds, one pays by herself, and one never pays.
automations: [dunning.yaml]
start: "2027-03-01T09:00:00Z"
records:
  - {kind: account, id: alder, name: Alder Dental, billing_email: pay@alder.example}
  - {kind: account, id: birch, name: Birch Studio, billing_email: mia@birch.example}
  - {kind: account, id: cedar, name: Cedar Freight, billing_email: ap@cedar.example}
  - {kind: payment_method, id: card_a, accountId: alder, testDecline: insufficient_funds}
  - {kind: payment_method, id: card_c, accountId: cedar, testDecline: stolen_card}
  - {kind: subscription, id: sub_a, accountId: alder, status: active}
  - {kind: subscription, id: sub_c, accountId: cedar, status: active}
  - {kind: invoice, id: A-101, accountId: alder, subscriptionId: sub_a, status: issued, amount: 240, currency: USD}
  - {kind: invoice, id: B-202, accountId: birch, status: issued, amount: 9800, currency: JPY}
  - {kind: invoice, id: C-303, accountId: cedar, subscriptionId: sub_c, status: issued, amount: 75.50, currency: EUR}
timeline:
  - payment: {id: p1, accountId: alder, invoiceId: A-101, status: failed, amount: 240, currency: USD, failureReason: insufficient_funds}
  - payment: {id: p2, accountId: birch, invoiceId: B-202, status: failed, amount: 9800, currency: JPY, failureReason: expired_card}
  - advance: 1 hour
  - payment: {id: p3, accountId: cedar, invoiceId: C-303, status: failed, amount: 75.50, currency: EUR, failureReason: stolen_card}
  - advance: 1 day
  - invoice: {id: B-202, status: paid}
  - advance: 4 days
  - payment_method: {id: card_a, testDecline: null}
  - restart: true
  - advance: 10 days
expect:
  effects:
    - {step: notice, to: pay@alder.example}
    - {step: notice, to: mia@birch.example}
    - {step: notice, to: ap@cedar.example}
    - {at: "2027-03-04T09:00:00Z", step: first_retry, invoiceId: A-101}
    - {step: reminder, to: pay@alder.example}
    - {step: first_retry, invoiceId: C-303}
    - {step: reminder, to: ap@cedar.example}
    - {at: "2027-03-08T09:00:00Z", step: second_retry, invoiceId: A-101}
    - {step: second_retry, invoiceId: C-303}
    - {step: last_notice, to: ap@cedar.example}
    - {at: "2027-03-15T10:00:00Z", step: cancel, subscriptionId: sub_c}
  runs: [{status: success}, {status: success}, {status: success}]
