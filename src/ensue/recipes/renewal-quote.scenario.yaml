description: A renewal is quoted at 5% more, once, 60 days before the term ends.
automations: [renewal-quote.yaml]
start: "2027-03-01T09:00:00Z"
connections:
  hubspot: {kind: hubspot, token: none, every: 1 week}
  slack: {kind: slack, token: none}
records:
  - {kind: account, id: alder, name: Alder Ltd}
  - {kind: subscription, id: sub_1, accountId: alder, status: active, currency: USD, acv: 12000, contractEndDate: "2027-05-10"}
timeline:
  - advance: 40 days
expect:
  effects:
    - {at: "2027-03-11T00:00:00Z", step: opportunity, name: Alder Ltd renewal, amount: 12600, closeDate: "2027-05-10"}
    - {step: tell_team}
  runs:
    - {status: success}
