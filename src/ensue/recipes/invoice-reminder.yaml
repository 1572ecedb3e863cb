name: invoice-reminder
description: Remind a customer three days before an invoice is due, and 3 and 14 days after, unless it is paid.
steps:
  - {key: soon, type: trigger, config: {event_name: invoice.due, days_before: 3}}
  - {key: late, type: trigger, config: {event_name: invoice.overdue, days_after: 3}}
  - {key: very_late, type: trigger, config: {event_name: invoice.overdue, days_after: 14}}
  - key: remind
    type: send_invoice_reminder
    config:
      invoiceId: "{{trigger.invoiceId}}"
      window: {from: "09:00", to: "17:00"}
  - key: needs_a_call
    type: condition
    config: {condition: 'invoice.status == "overdue" && invoice.overdueDays >= 14'}
    then:
      - key: call
        type: create_task
        config: {title: "Call about the overdue invoice {{invoice.number ?? invoice.id}}", due_in: 1 day}
