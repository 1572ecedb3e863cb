description: The first text goes at once, even at night. The second waits for the morning, and a reply or a STOP ends it.
automations: [missed-call-text.yaml]
start: "2027-03-01T22:00:00Z"
contacts:
  - {phone: "+14155550134"}
  - {phone: "+14155550135"}
  - {phone: "+14155550136"}
timeline:
  - call: {id: silent, from: "+14155550134", verified: true, missed: true}
  - call: {id: replies, from: "+14155550135", verified: true, missed: true}
  - call: {id: stops, from: "+14155550136", verified: true, missed: true}
  - call: {id: stranger, from: "+14155550199", verified: true, missed: true}
  - advance: 5 minutes
  - message: {id: reply, channel: sms, from: "+14155550135", body: "Can you come on Friday?", verified: true}
  - message: {id: stop, channel: sms, from: "+14155550136", body: STOP, verified: true}
  - advance: 3 days
expect:
  effects:
    - {at: "2027-03-01T22:00:00Z", to: "+14155550134", step: text_back}
    - {at: "2027-03-01T22:00:00Z", to: "+14155550135", step: text_back}
    - {at: "2027-03-01T22:00:00Z", to: "+14155550136", step: text_back}
    - {at: "2027-03-03T09:00:00Z", to: "+14155550134", step: follow_up}
