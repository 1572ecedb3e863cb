description: One alert in March, however far usage goes, and another in April.
automations: [usage-alert.yaml]
start: "2027-03-10T09:00:00Z"
records:
  - {kind: account, id: alder, billing_email: pay@alder.example}
  - kind: prepaid_usage
    id: alder-calls
    accountId: alder
    priceId: price_calls
    productId: calls
    productName: API calls
    subscriptionVersionId: v1
    maxUsageBeforeOverages: 1000
    currentUsage: 0
    periodStart: "2027-03-01"
timeline:
  - prepaid_usage: {id: alder-calls, currentUsage: 799}
  - prepaid_usage: {id: alder-calls, currentUsage: 825}
  - prepaid_usage: {id: alder-calls, currentUsage: 990}
  - advance: 1 month
  - prepaid_usage: {id: alder-calls, currentUsage: 900, periodStart: "2027-04-01"}
expect:
  effects:
    - {to: pay@alder.example, subject: You have used 82% of your API calls}
    - {subject: You have used 90% of your API calls}
  decisions: [{outcome: condition_not_met}, {outcome: started}, {outcome: already_handled}, {outcome: started}]
