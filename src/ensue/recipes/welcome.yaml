name: welcome
description: Welcome a sign-up, and nudge them if they have not created a project within three days.
steps:
  - key: signed_up
    type: trigger
    config: {event_name: user.signed_up, once_per: contact.email}
  - key: hello
    type: send_email
    config:
      from: Acme <hello@example.com>
      subject: "Welcome, {{{FIRST_NAME|friend}}}"
      text: "You are on the {{{plan|free}}} plan."
  - key: is_free
    type: condition
    config: {condition: 'trigger.plan != "pro"'}
    then:
      - key: first_project
        type: wait_for_event
        config: {event_name: project.created, timeout: 3 days}
        timed_out:
          - key: nudge
            type: send_email
            config:
              from: Acme <hello@example.com>
              subject: Need a hand with your first project?
              text: Reply to this email and we will help.
