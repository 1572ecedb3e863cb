name: review-request
description: Ask for a review two hours after a job, and once more after three days unless one was left.
steps:
  - {key: completed, type: trigger, config: {event_name: job.completed, once_per: jobId}}
  - {key: settle, type: delay, config: {duration: 2 hours}}
  - key: ask
    type: request_review
    config:
      from: Acme Home Services <hello@example.com>
      body: Thanks for choosing Acme Home Services. How did we do?
      url: https://example.com/your-public-review-page
  - {key: pause, type: delay, config: {duration: 3 days}}
  - key: silent
    type: condition
    config: {condition: "!review.left"}
    then:
      - key: nudge
        type: request_review
        config:
          from: Acme Home Services <hello@example.com>
          body: Could you spare a minute to rate Acme Home Services?
          url: https://example.com/your-public-review-page
