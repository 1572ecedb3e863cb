name: speed-to-lead
description: Answer a new lead at once, tell the staff, and set a task if nobody has followed up in 15 minutes.
steps:
  - {key: created, type: trigger, config: {event_name: lead.created, condition: 'lead.status == "new"'}}
  - key: at_once
    type: parallel
    branches:
      - - key: has_phone
          type: condition
          config: {condition: contact.phone != nil}
          then:
            - key: did_not_call  # a caller has been spoken to, or has had the missed-call text
              type: condition
              config: {condition: 'lead.source != "call"'}
              then:
                - key: text
                  type: send_sms
                  on_error: continue
                  config:
                    body: Thanks for contacting Acme Home Services. We will call you shortly. Reply STOP to opt out.
          else:
            - key: mail
              type: send_email
              on_error: continue
              config:
                from: Acme Home Services <hello@example.com>
                subject: We have your request
                body: Thanks for contacting us. We will be in touch shortly.
                transactional: true
      # A branch of its own, so that the staff do not wait for a text that is held until the morning.
      - - key: tell_staff
          type: notify_staff
          on_error: continue
          config:
            from: Acme Home Services <hello@example.com>
            subject: "New lead: {{contact.first_name ?? contact.phone ?? contact.email}}"
            body: |
              Phone: {{contact.phone ?? "none"}}
              Email: {{contact.email ?? "none"}}
              {{lead.description ?? ""}}
        - {key: grace, type: delay, config: {duration: 15 minutes}}
        - key: untouched
          type: condition
          config: {condition: 'lead.status == "new"'}
          then:
            - key: chase
              type: create_task
              config: {title: "Call the new lead {{contact.phone ?? contact.email}}", due_in: 1 hour}
