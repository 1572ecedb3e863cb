description: One invoice is paid in time. The other reaches finance, whose server is down at first.
automations: [chase-payment.yaml]
start: "2027-03-01T09:00:00Z"
responses: {"https://example.com/finance": [503, 200]}
timeline:
  - account: {id: acct_1, billing_email: ap@example.com}
  - events:
      - {name: charge.declined, payload: {accountId: acct_1, invoiceId: inv_1, amount: 120.50, currency: USD}}
      - {name: charge.declined, payload: {accountId: acct_1, invoiceId: inv_2, amount: 80, currency: USD}}
  - advance: 2 days
  - event: {name: charge.settled, payload: {accountId: acct_1, invoiceId: inv_1}}
  - restart: true
  - advance: 1 week
expect:
  effects:
    - {to: ap@example.com, text: "Your payment of $120.50 was declined. Please update your card."}
    - {to: ap@example.com, subject: We could not collect invoice inv_2}
    - {at: "2027-03-06T09:00:00Z", body: {invoice: inv_2, amount: 80}}
    - {at: "2027-03-06T09:00:05Z", body: {invoice: inv_2, amount: 80}}
  runs: [{status: success}, {status: success}]
