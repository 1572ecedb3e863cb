description: Ana orders in time. Min-jun's reminder waits for morning in Seoul, and his second cart gets none.
automations: [abandoned-cart.yaml]
start: "2027-03-01T14:00:00Z"
contacts:
  - {email: minjun@example.com, timezone: Asia/Seoul}
timeline:
  - event: {name: checkout.started, email: ana@example.com, payload: {cartId: 1, total: 40, currency: USD, cartUrl: "https://example.com/1"}}
  - event: {name: checkout.started, email: minjun@example.com, payload: {cartId: 2, total: 59.90, currency: USD, cartUrl: "https://example.com/2"}}
  - advance: 30 minutes
  - event: {name: order.placed, email: ana@example.com}
  - advance: 2 days
  - event: {name: checkout.started, email: minjun@example.com, payload: {cartId: 3, total: 12, currency: USD, cartUrl: "https://example.com/3"}}
  - advance: 2 days
expect:
  effects:
    - {to: minjun@example.com, subject: You left $59.90 in your cart, at: "2027-03-01T23:00:00Z"}
  runs: [{status: success}, {status: success}, {status: success}]
