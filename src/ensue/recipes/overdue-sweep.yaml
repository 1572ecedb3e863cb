name: overdue-sweep
description: Each morning, remind the customers whose invoices are 3, 10 or 30 days overdue.
steps:
  - {key: morning, type: trigger, config: {schedule: {calendar: {hour: 9}}, timezone: UTC}}
  - {key: overdue, type: get_invoices, config: {status: overdue, overdueDays: [3, 10, 30], idsOnly: true}}
  - {key: remind, type: send_invoice_reminders_bulk, config: {invoices: "{{overdue.outputs.invoices}}"}}
