name: win-back
description: A month after a cancellation, test two ways of asking, and set aside those who stay away.
exit_on:
  - {event_name: subscription.started}
steps:
  - {key: cancelled, type: trigger, config: {event_name: subscription.cancelled}}
  - {key: twice_a_year, type: skip_repeats, config: {skip: for, duration: 6 months}}
  - {key: cool_off, type: delay, config: {duration: 1 month}}
  - key: pitch
    type: split
    config: {goal: subscription.started, within: 2 weeks}
    a:
      - key: whats_new
        type: send_email
        config: {from: Acme <hello@example.com>, subject: A lot has changed, body: Come and see what is new.}
    b:
      - key: discount
        type: send_email
        config: {from: Acme <hello@example.com>, subject: Half price for three months, body: We would like you back.}
  - {key: last_chance, type: delay, config: {duration: 2 weeks}}
  - {key: set_aside, type: add_to_segment, config: {segment_id: lapsed}}
