name: dunning
description: Chase a failed payment with two retries and three emails, and cancel after two weeks.
exit_on:
  - {event_name: invoice_status_updated, match: invoiceId, condition: 'status in ["paid", "void", "canceled"]'}
steps:
  - key: failed
    type: trigger
    config: {event_name: payment_failed, condition: invoiceId != nil, once_per: invoiceId}
  - {key: lookup, type: get_invoice, config: {invoiceId: "{{trigger.invoiceId}}"}}
  - key: notice
    type: send_email
    config:
      accountId: "{{trigger.accountId}}"
      from: Acme Billing <billing@example.com>
      subject: Your payment did not go through
      body: "We could not collect {{money(trigger.amount, trigger.currency)}}. We will try again in three days."
      cta: {label: Pay now, url: "{{lookup.outputs.payUrl}}"}
  - {key: grace, type: delay, config: {duration: 3 days}}
  - key: first_retry
    type: retry_invoice_payment
    config: {invoiceId: "{{trigger.invoiceId}}", previousPaymentId: "{{trigger.paymentId}}"}
  - {key: reminder, type: send_invoice_reminder, config: {invoiceId: "{{trigger.invoiceId}}"}}
  - {key: pause, type: delay, config: {duration: 4 days}}
  - key: second_retry
    type: retry_invoice_payment
    config:
      invoiceId: "{{trigger.invoiceId}}"
      previousPaymentId: "{{first_retry.outputs.paymentId ?? trigger.paymentId}}"
  - key: still_open
    type: condition
    config: {condition: 'second_retry.outputs.status != "pending" && lookup.outputs.subscriptionId != nil'}
    then:
      - key: last_notice
        type: send_email
        config:
          accountId: "{{trigger.accountId}}"
          from: Acme Billing <billing@example.com>
          subject: Your subscription ends in seven days
          body: Your invoice is still unpaid. Pay within seven days to keep your subscription.
          cta: {label: Pay now, url: "{{lookup.outputs.payUrl}}"}
      - {key: last_week, type: delay, config: {duration: 7 days}}
      - key: cancel
        type: cancel_subscription
        config: {subscriptionId: "{{lookup.outputs.subscriptionId}}", reason: unpaid invoice}
