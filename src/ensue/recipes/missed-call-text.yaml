name: missed-call-text
description: Text back a caller whom nobody answered, and once more the next day unless they have been in touch.
exit_on:
  - {event_name: sms.received}
  - {event_name: call.received}
steps:
  - {key: missed, type: trigger, config: {event_name: call.missed}}
  - key: text_back
    type: send_sms
    config: {body: "Sorry we missed your call. Reply here and we will get back to you. Reply STOP to opt out."}
  - {key: pause, type: delay, config: {duration: 1 day}}
  - key: follow_up
    type: send_sms
    config: {body: "We missed your call recently. If you still need us, reply here or call again."}
