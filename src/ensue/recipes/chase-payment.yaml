name: chase-payment
description: Tell the customer of a declined charge, and tell finance if it is still unpaid five days later.
exit_on:
  - {event_name: charge.settled, match: invoiceId}
steps:
  - key: declined
    type: trigger
    config: {event_name: charge.declined, condition: "amount > 0", once_per: invoiceId}
  - key: notice
    type: send_email
    config:
      accountId: "{{trigger.accountId}}"
      from: Acme Billing <billing@example.com>
      subject: "We could not collect invoice {{trigger.invoiceId}}"
      body: "Your payment of {{money(trigger.amount, trigger.currency)}} was declined. Please update your card."
  - {key: grace, type: delay, config: {duration: 5 days}}
  - key: tell_finance
    type: send_webhook
    config:
      url: https://example.com/finance
      body: {invoice: "{{trigger.invoiceId}}", amount: "{{trigger.amount}}"}
