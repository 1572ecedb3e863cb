name: tell-the-team
description: Post each poor review to Slack.
steps:
  - {key: review, type: trigger, config: {event_name: review.submitted, condition: rating <= 3}}
  - key: post
    type: send_slack_message
    config: {integrationId: slack, channelId: C0123456789, messageBody: "A review gave {{trigger.rating}} stars."}
