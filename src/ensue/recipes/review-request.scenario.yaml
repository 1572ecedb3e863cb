description: A customer who leaves a review is not nudged. A review from before the job does not count.
automations: [review-request.yaml]
start: "2027-03-01T10:00:00Z"
records:
  - {kind: review, id: R-old, email: bo@example.com, rating: 4, createdAt: "2026-06-01"}
timeline:
  - job: {id: J-1, phone: "+14155550134", status: completed}
  - advance: 1 hour
  - job: {id: J-2, email: bo@example.com, status: completed}
  - advance: 1 day
  - review: {id: R-1, phone: "+14155550134", rating: 5}
  - advance: 1 week
expect:
  effects:
    - {at: "2027-03-01T12:00:00Z", step: ask, to: "+14155550134"}
    - {at: "2027-03-01T13:00:00Z", step: ask, to: bo@example.com, subject: "How did we do?"}
    - {at: "2027-03-04T13:00:00Z", step: nudge, to: bo@example.com}
  runs: [{status: success}, {status: success}]
