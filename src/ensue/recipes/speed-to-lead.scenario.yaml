description: One lead gets a text and one an email. A lead at night reaches the staff at once, and is texted at nine.
automations: [speed-to-lead.yaml]
start: "2027-03-01T10:00:00Z"
timeline:
  - lead: {id: L-1, firstName: Ana, phone: "+14155550134", description: The boiler leaks.}
  - advance: 5 minutes
  - lead: {id: L-1, status: contacted}
  - lead: {id: L-2, email: bo@example.com}
  - advance: 12 hours
  - lead: {id: L-3, phone: "+14155550135"}
  - advance: 1 day
expect:
  effects:
    - {at: "2027-03-01T10:00:00Z", step: text, to: "+14155550134"}
    - {at: "2027-03-01T10:00:00Z", to: owner@example.com, subject: "New lead: Ana"}
    - {step: mail, to: bo@example.com}
    - {to: owner@example.com, subject: "New lead: bo@example.com"}
    - {at: "2027-03-01T22:05:00Z", to: owner@example.com}
    - {at: "2027-03-02T09:00:00Z", step: text, to: "+14155550135"}
  runs: [{status: success}, {status: success}, {status: success}]
