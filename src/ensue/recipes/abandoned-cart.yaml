name: abandoned-cart
description: Remind someone of a cart that they left, in their own daytime, at most once a week.
exit_on:
  - {event_name: order.placed}
steps:
  - {key: checkout, type: trigger, config: {event_name: checkout.started, once_per: cartId}}
  - {key: grace, type: delay, config: {duration: 1 hour}}
  - {key: once_a_week, type: skip_repeats, config: {skip: for, duration: 7 days}}
  - key: reminder
    type: send_email
    config:
      from: Acme <shop@example.com>
      subject: You left {{money(trigger.total, trigger.currency)}} in your cart
      body: We have kept it for you.
      cta: {label: Finish your order, url: "{{trigger.cartUrl}}"}
      window: {from: "08:00", to: "21:00"}
