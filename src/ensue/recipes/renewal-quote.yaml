name: renewal-quote
description: As a term nears its end, draft its renewal quote, open an opportunity in the CRM and tell the team.
steps:
  - {key: window, type: trigger, config: {event_name: subscription_renewal_window_entered, once_per: renewalKey}}
  - key: quote
    type: create_quote
    config: {kind: renewal, accountId: "{{trigger.accountID}}", upliftPercent: 5, validFor: 90 days}
  - key: is_new
    type: condition
    config: {condition: "{{quote.outputs.created}}"}
    then:
      - key: opportunity
        type: create_crm_record
        config: {objectType: opportunity, quoteId: "{{quote.outputs.quoteId}}", closeDate: "{{trigger.termEnd}}"}
      - key: tell_team
        type: send_slack_message
        config:
          integrationId: slack
          channelId: C0123456789
          messageBody: "{{account.name ?? trigger.accountID}} renews in {{trigger.daysUntilRenewal}} days. The quote is drafted."
