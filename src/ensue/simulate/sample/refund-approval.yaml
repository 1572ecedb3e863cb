name: refund-approval
description: Ask a person before a refund, then book it in the ledger and tell the customer.
steps:
  - {key: requested, type: trigger, config: {event_name: refund.requested, once_per: refundId}}
  - key: is_large
    type: condition
    config: {condition: trigger.amount > 100}
    then:
      - key: sign_off
        type: wait_for_approval
        config:
          title: "Refund {{money(trigger.amount, trigger.currency)}} to {{account.name}}?"
          description: "{{trigger.reason}}"
  - key: book
    type: http_request
    config:
      method: POST
      url: https://ledger.acme.example/refunds
      body: {refund: "{{trigger.refundId}}", amount: "{{trigger.amount}}"}
  - {key: confirm, type: send_email, config: {template_id: refund-confirmation}}
