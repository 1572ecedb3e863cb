name: order-to-warehouse
description: Pass each line of an order to the warehouse. For a large order, get the purchase order number first.
steps:
  - {key: placed, type: trigger, config: {event_name: order.placed, condition: total > 0, once_per: orderId}}
  - key: is_large
    type: condition
    config: {condition: trigger.total > 1000}
    then:
      - key: purchase_order
        type: wait_for_form
        config:
          title: "Purchase order for {{trigger.orderId}}"
          fields: [{name: po, label: PO number, required: true}, {name: deliver_by, label: Deliver by, type: date}]
  - key: each_line
    type: for_each
    config: {items: "{{trigger.lines}}"}
    steps:
      - key: reserve
        type: send_webhook
        config: {url: "https://warehouse.acme.example/orders", body: {order: "{{trigger.orderId}}", item: "{{item}}"}}
