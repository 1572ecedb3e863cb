description: One customer pays after the first reminder, and one never does. Reminders go at nine in Chicago.
automations: [invoice-reminder.yaml]
start: "2027-04-01T15:00:00Z"
timezone: America/Chicago
timeline:
  - invoice: {id: I-1, email: pays@example.com, status: issued, amount: 240, currency: USD, dueDate: "2027-04-10"}
  - invoice: {id: I-2, email: owes@example.com, status: issued, amount: 1250.50, currency: USD, dueDate: "2027-04-11"}
  - advance: 8 days
  - invoice: {id: I-1, status: paid}
  - advance: 1 month
expect:
  effects:
    - {at: "2027-04-07T14:00:00Z", to: pays@example.com, subject: "Reminder: invoice I-1"}
    - {at: "2027-04-08T14:00:00Z", to: owes@example.com, subject: "Reminder: invoice I-2"}
    - {at: "2027-04-14T14:00:00Z", to: owes@example.com, subject: Invoice I-2 is overdue}
    - {at: "2027-04-25T14:00:00Z", to: owes@example.com, subject: Invoice I-2 is overdue}
  runs: [{status: success}, {status: success}, {status: success}, {status: success}]
