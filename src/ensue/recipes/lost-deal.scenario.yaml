description: A lost renewal ends its subscription with the term. Lost new business cancels nothing.
automations: [lost-deal.yaml]
start: "2027-03-01T09:00:00Z"
connections:
  salesforce: {kind: salesforce, base_url: "https://crm.example", client_id: none, client_secret: none}
records:
  - {kind: subscription, id: sub_1, accountId: alder, status: active, contractEndDate: "2027-12-31"}
  - {kind: opportunity, id: upsell, accountId: alder, integrationID: salesforce, externalId: 006000000000001AAA}
  - {kind: opportunity, id: renewal, accountId: alder, integrationID: salesforce, externalId: 006000000000002AAA}
timeline:
  - opportunity: {id: renewal, kind: renewal}
  - event:
      name: salesforce_opportunity_changed
      payload:
        {provider: salesforce, integrationID: salesforce, recordID: 006000000000001AAA, stage: Closed Lost, stageEntered: true, changedFields: {}}
  - advance: 1 minute
  - event:
      name: salesforce_opportunity_changed
      payload:
        {provider: salesforce, integrationID: salesforce, recordID: 006000000000002AAA, stage: Closed Lost, stageEntered: true, changedFields: {}}
expect:
  effects:
    - {at: "2027-03-01T09:01:00Z", step: cancel, subscriptionId: sub_1, when: term_end}
  runs:
    - {status: success}
    - {status: success}
