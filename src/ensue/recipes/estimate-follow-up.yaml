name: estimate-follow-up
description: Follow up an estimate twice, until it is approved, declined or expired, or the customer replies.
exit_on:
  - {event_name: estimate.approved, match: estimateId}
  - {event_name: estimate.declined, match: estimateId}
  - {event_name: estimate.expired, match: estimateId}
  - {event_name: sms.received}
  - {event_name: email.received}
steps:
  - {key: sent, type: trigger, config: {event_name: estimate.sent, once_per: estimateId}}
  - {key: first_pause, type: delay, config: {duration: 2 days}}
  # An import changes a status with no event, so it is read again after each pause.
  - key: decided
    type: condition
    config: {condition: 'estimate.status != "sent"'}
    then: [{key: end_early, type: stop}]
  - key: has_phone
    type: condition
    config: {condition: contact.phone != nil}
    then:
      - key: text
        type: send_sms
        config: {body: "Acme Home Services here. Any questions about your estimate? Just reply, or STOP to opt out."}
    else:
      - key: mail
        type: send_email
        config:
          from: Acme Home Services <hello@example.com>
          subject: Any questions about your estimate?
          body: Just reply, and we will help.
  - {key: second_pause, type: delay, config: {duration: 3 days}}
  - key: decided_since
    type: condition
    config: {condition: 'estimate.status != "sent"'}
    then: [{key: end, type: stop}]
  - key: has_email
    type: condition
    config: {condition: contact.email != nil}
    then:
      - key: last_mail
        type: send_email
        config:
          from: Acme Home Services <hello@example.com>
          subject: Shall we book you in?
          body: "Your estimate {{estimate.number ?? estimate.id}} is still open. Reply, and we will find a day."
    else:
      - key: last_text
        type: send_sms
        config: {body: "Acme Home Services here. Your estimate is still open. Reply, and we will find a day."}
  - key: call
    type: create_task
    config: {title: "Call about the estimate {{estimate.number ?? estimate.id}}", due_in: 2 days}
