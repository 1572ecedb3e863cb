name: card-expiry
description: Ask for a new card when the default one enters its last month, and again two weeks later.
steps:
  - {key: expiring, type: trigger, config: {event_name: card_expiring, condition: isDefault != false}}
  - {key: daytime, type: delay, config: {duration: 10 hours}}
  - key: first
    type: send_card_expiration_reminder
    config: {accountId: "{{trigger.accountId}}", paymentMethodId: "{{trigger.paymentMethodId}}"}
  - {key: pause, type: delay, config: {duration: 14 days}}
  - key: second
    type: send_card_expiration_reminder
    config: {accountId: "{{trigger.accountId}}", paymentMethodId: "{{trigger.paymentMethodId}}"}
