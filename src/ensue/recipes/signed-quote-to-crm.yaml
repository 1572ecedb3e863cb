name: signed-quote-to-crm
description: When a quote is signed, start its subscription, and close its opportunity as won at the signed amount.
steps:
  - {key: signed, type: trigger, config: {event_name: quote_signed, once_per: quoteID}}
  # First, so that the customer does not wait for a CRM that is down.
  - {key: activate, type: activate_quote, config: {quoteId: "{{trigger.quoteID}}"}}
  - {key: amount, type: update_crm_record, config: {quoteId: "{{trigger.quoteID}}"}}
  - {key: won, type: set_opportunity_stage, config: {quoteId: "{{trigger.quoteID}}", stage: Closed Won}}
