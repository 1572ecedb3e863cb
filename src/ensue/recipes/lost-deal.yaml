name: lost-deal
description: When a deal is lost, void its open quotes. If it was a renewal, let the subscription end with its term.
steps:
  - key: hubspot
    type: trigger
    config: {event_name: hubspot_deal_changed, condition: 'stageEntered && stage == "Closed Lost"'}
  - key: salesforce
    type: trigger
    config: {event_name: salesforce_opportunity_changed, condition: 'stageEntered && stage == "Closed Lost"'}
  - {key: void, type: void_open_quotes_for_opportunity, config: {recordID: "{{trigger.recordID}}"}}
  - {key: cancel, type: cancel_renewal_for_lost_opportunity, config: {recordID: "{{trigger.recordID}}"}}
