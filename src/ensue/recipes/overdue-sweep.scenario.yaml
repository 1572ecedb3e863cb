description: One invoice is paid after the first reminder. An account with no contact does not stop the others.
automations: [overdue-sweep.yaml]
start: "2027-03-01T12:00:00Z"
records:
  - {kind: account, id: alder, billing_email: pay@alder.example}
  - {kind: account, id: birch, billing_email: mia@birch.example}
  - {kind: invoice, id: A-100, accountId: nobody, status: issued, amount: 10, currency: USD, dueDate: "2027-03-01"}
  - {kind: invoice, id: A-101, accountId: alder, status: issued, amount: 240, currency: USD, dueDate: "2027-03-01"}
  - {kind: invoice, id: B-202, accountId: birch, status: issued, amount: 90, currency: USD, dueDate: "2027-03-01"}
timeline:
  - advance: 5 days
  - invoice: {id: B-202, status: paid}
  - advance: 7 days
expect:
  effects:
    - {at: "2027-03-04T09:00:00Z", to: pay@alder.example, subject: Invoice A-101 is overdue}
    - {at: "2027-03-04T09:00:00Z", to: mia@birch.example}
    - {at: "2027-03-11T09:00:00Z", to: pay@alder.example}
