description: Ana opens the first mail and subscribes. Ben does neither, and gets all three.
automations: [trial.yaml]
start: "2027-03-01T09:00:00Z"
timeline:
  - event: {name: trial.started, email: ana@example.com}
  - event: {name: trial.started, email: ben@example.com}
  - engagement: {to: ana@example.com, event: opened}
  - advance: 5 days
  - event: {name: subscription.started, email: ana@example.com}
  - advance: 2 weeks
expect:
  effects:
    - {to: ana@example.com, step: kick_off}
    - {to: ben@example.com, step: kick_off}
    - {to: ben@example.com, step: second_try, at: "2027-03-04T09:00:00Z"}
    - {to: ben@example.com, step: last_call, at: "2027-03-12T09:00:00Z"}
