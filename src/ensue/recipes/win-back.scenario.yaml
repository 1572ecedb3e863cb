description: Ana comes back by herself, Ben is asked once, and Cy has opted out.
automations: [win-back.yaml]
start: "2027-03-01T09:00:00Z"
contacts:
  - {email: cy@example.com, unsubscribed: true}
timeline:
  - events:
      - {name: subscription.cancelled, email: ana@example.com}
      - {name: subscription.cancelled, email: ben@example.com}
      - {name: subscription.cancelled, email: cy@example.com}
  - advance: 1 week
  - event: {name: subscription.started, email: ana@example.com}
  - advance: 2 months
expect:
  effects:
    - {to: ben@example.com, at: "2027-04-01T09:00:00Z"}
  runs: [{tasks: 0}, {tasks: 2}, {tasks: 1}]
