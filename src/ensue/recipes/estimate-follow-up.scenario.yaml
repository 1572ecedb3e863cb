description: Approval, a decline, expiry, a text and an email each stop it. Only the silent customer gets both messages.
automations: [estimate-follow-up.yaml]
start: "2027-03-01T10:00:00Z"
timeline:
  - estimate: {id: E-1, status: sent, email: approves@example.com}
  - estimate: {id: E-2, status: sent, email: declines@example.com}
  - estimate: {id: E-3, status: sent, email: expires@example.com, expiresAt: "2027-03-05"}
  - estimate: {id: E-4, status: sent, phone: "+14155550134"}
  - estimate: {id: E-5, status: sent, email: writes@example.com}
  - estimate: {id: E-6, status: sent, email: silent@example.com, phone: "+14155550135"}
  - advance: 1 day
  - estimate: {id: E-1, status: approved}
  - estimate: {id: E-2, status: declined}
  - advance: 2 days
  - message: {id: M-1, channel: sms, from: "+14155550134", verified: true, body: "Can you do Friday?"}
  - message: {id: M-2, channel: email, from: writes@example.com, verified: true, body: "Does that include parts?"}
  - advance: 2 weeks
expect:
  effects:
    - {at: "2027-03-03T10:00:00Z", step: mail, to: expires@example.com}
    - {step: text, to: "+14155550134"}
    - {step: mail, to: writes@example.com}
    - {step: text, to: "+14155550135"}
    - {at: "2027-03-06T10:00:00Z", step: last_mail, to: silent@example.com}
  runs: [{status: success}, {status: success}, {status: success}, {status: success}, {status: success}, {status: success}]
