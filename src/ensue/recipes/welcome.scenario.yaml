description: Ana creates a project and is left in peace. Ben does not, and is nudged once.
automations: [welcome.yaml]
start: "2027-03-01T09:00:00Z"
contacts:
  - {email: ana@example.com, first_name: Ana}
timeline:
  - event: {name: user.signed_up, email: ana@example.com}
  - event: {name: user.signed_up, email: ben@example.com}
  - advance: 1 day
  - event: {name: project.created, email: ana@example.com}
  - event: {name: user.signed_up, email: ben@example.com}
  - advance: 1 week
expect:
  effects:
    - {to: ana@example.com, subject: "Welcome, Ana"}
    - {to: ben@example.com, subject: "Welcome, friend"}
    - {to: ben@example.com, step: nudge, at: "2027-03-04T09:00:00Z"}
  decisions: [{outcome: started}, {outcome: started}, {outcome: already_handled}]
