description: A signed quote closes its deal. One that has no deal leaves the CRM alone.
automations: [signed-quote-to-crm.yaml]
start: "2027-03-01T09:00:00Z"
connections:
  hubspot: {kind: hubspot, token: none}
responses:
  https://api.hubapi.com/crm/objects/2026-09/deals/42:
    body: {id: "42", updatedAt: "2027-02-01T09:00:00Z", properties: {dealstage: contractsent, amount: "9000"}}
records:
  - {kind: opportunity, id: deal, integrationID: hubspot, externalId: "42"}
  - {kind: subscription, id: sub_1, accountId: alder, status: draft}
  - {kind: subscription, id: sub_2, accountId: birch, status: draft}
  - {kind: quote, id: quo_1, accountId: alder, status: sent, subscriptionId: sub_1, amount: 9500, opportunityId: deal}
  - {kind: quote, id: quo_2, accountId: birch, status: sent, subscriptionId: sub_2, amount: 400}
timeline:
  - quote: {id: quo_1, status: signed}
  - quote: {id: quo_2, status: signed}
expect:
  effects:
    - {step: amount, recordID: "42", amount: 9500}
    - {step: won, recordID: "42", stage: Closed Won}
  runs:
    - {status: success}
    - {status: success}
