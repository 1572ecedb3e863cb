name: trial
description: Guide a 14-day trial, and stop the moment the customer subscribes.
exit_on:
  - {event_name: subscription.started}
steps:
  - {key: started, type: trigger, config: {event_name: trial.started, once_per: email}}
  - key: kick_off
    type: send_email
    config:
      from: Acme <hello@example.com>
      subject: Your trial has begun
      html: "<p>Hello {{{FIRST_NAME|there}}}, you have 14 days to try everything.</p>"
  - {key: settle_in, type: delay, config: {duration: 3 days}}
  - key: unopened
    type: condition
    config:
      rules: [{field: email.opened, operator: eq, value: false}]
    then:
      - key: second_try
        type: send_email
        config:
          from: Acme <hello@example.com>
          subject: Three things to try first
          html: "<p>Here is where most people start.</p>"
  - {key: almost_over, type: delay, config: {duration: 8 days}}
  - key: last_call
    type: send_email
    config:
      from: Acme <hello@example.com>
      subject: Your trial ends in three days
      html: "<p>Subscribe to keep your work.</p>"
