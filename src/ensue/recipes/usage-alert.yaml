name: usage-alert
description: Tell a customer, once a period, when 80% of their prepaid usage is gone.
steps:
  - key: used
    type: trigger
    config: {event_name: prepaid_usage_update, condition: usagePercentage >= 0.8, once_per: accountId}
  - key: alert
    type: send_email
    config:
      accountId: "{{trigger.accountId}}"
      from: Acme Billing <billing@example.com>
      subject: "You have used {{floor(trigger.usagePercentage * 100)}}% of your {{trigger.productName ?? 'prepaid usage'}}"
      body: "That is {{trigger.currentUsage}} of {{trigger.maxUsageBeforeOverages}}. Anything above is billed as overage."
