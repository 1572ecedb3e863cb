openapi: 3.1.0
info:
  title: Ensue billing contract
  version: "1"
  description: >
    What a billing system serves so that Ensue can read, charge and cancel in it. The paths lie below the connection's
    `base_url`. Every request is a POST signed as in Standard Webhooks, and every answer but an error has the status 200.
security: [{signature: []}]
paths:
  /check:
    parameters: &signed
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/Timestamp"
    post:
      operationId: check
      summary: Confirm that the signature is accepted
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CheckRequest"}}}}
      responses:
        "200":
          description: The system's name, which the check shows.
          content: {application/json: {schema: {$ref: "#/components/schemas/CheckAnswer"}}}
        default: {$ref: "#/components/responses/Error"}
  /get-invoice:
    parameters: *signed
    post:
      operationId: getInvoice
      summary: Read an invoice as it stands now
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/InvoiceRequest"}}}}
      responses:
        "200":
          description: The invoice, or null if there is none with this id.
          content: {application/json: {schema: {$ref: "#/components/schemas/InvoiceAnswer"}}}
        default: {$ref: "#/components/responses/Error"}
  /get-subscription:
    parameters: *signed
    post:
      operationId: getSubscription
      summary: Read a subscription as it stands now
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SubscriptionRequest"}}}
      responses:
        "200":
          description: The subscription, or null if there is none with this id.
          content: {application/json: {schema: {$ref: "#/components/schemas/SubscriptionAnswer"}}}
        default: {$ref: "#/components/responses/Error"}
  /pay-invoice:
    parameters: *signed
    post:
      operationId: payInvoice
      summary: Charge what is still owed on an invoice, at most once for each webhook-id
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PayRequest"}}}}
      responses:
        "200":
          description: The result, a decline included. A repeated webhook-id gets the first answer again.
          content: {application/json: {schema: {$ref: "#/components/schemas/PayAnswer"}}}
        default: {$ref: "#/components/responses/Error"}
  /cancel-subscription:
    parameters: *signed
    post:
      operationId: cancelSubscription
      summary: Cancel a subscription. Cancelling one that is already cancelled is no error
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CancelRequest"}}}}
      responses:
        "200":
          description: The subscription, which has ended, or, unless `when` was `now`, has a `cancelAt`.
          content: {application/json: {schema: {$ref: "#/components/schemas/CancelAnswer"}}}
        default: {$ref: "#/components/responses/Error"}
  /payment-page:
    parameters: *signed
    post:
      operationId: paymentPage
      summary: Say where a customer can change their payment method
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PageRequest"}}}}
      responses:
        "200":
          description: The page, which is opened at once, or null if there is none.
          content: {application/json: {schema: {$ref: "#/components/schemas/PageAnswer"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    signature:
      type: apiKey
      in: header
      name: webhook-signature
      description: >
        `v1,` and the base64 of HMAC-SHA256 over `<webhook-id>.<webhook-timestamp>.<body>`. The key is the base64-decoded
        part of the secret after `whsec_`.
  parameters:
    Id:
      name: webhook-id
      in: header
      required: true
      description: For a charge or a cancellation, the idempotency key. It is the same on every attempt.
      schema: {type: string}
    Timestamp:
      name: webhook-timestamp
      in: header
      required: true
      description: Unix seconds, new on every attempt. Refuse one that is more than 5 minutes off.
      schema: {type: integer}
  responses:
    Error:
      description: >
        401 marks the connection broken. 408, 409, 429 and 5xx are tried again, heeding Retry-After. Any other status
        fails the step for good.
      content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}}}}}
  schemas:
    Id: {type: string, minLength: 1, maxLength: 255}
    Text: {type: [string, "null"]}
    Money:
      description: In whole units, such as "19.99". A JSON number is read exactly too.
      type: [string, number]
      pattern: '^[+-]?[0-9]+(\.[0-9]+)?$'
    Currency: {type: string, description: ISO 4217., pattern: "^[A-Za-z]{3}$"}
    Moment:
      description: An ISO 8601 date or time. One with no offset is in the customer's zone.
      type: [string, "null"]
    CheckRequest:
      type: object
      required: [operation]
      properties: {operation: {const: check}}
    CheckAnswer:
      type: object
      required: [name]
      properties: {name: {type: string}}
    InvoiceRequest:
      type: object
      required: [operation, invoiceId]
      properties: {operation: {const: get-invoice}, invoiceId: {$ref: "#/components/schemas/Id"}}
    InvoiceAnswer:
      type: object
      required: [invoice]
      properties: {invoice: {oneOf: [{$ref: "#/components/schemas/Invoice"}, {type: "null"}]}}
    SubscriptionRequest:
      type: object
      required: [operation, subscriptionId]
      properties: {operation: {const: get-subscription}, subscriptionId: {$ref: "#/components/schemas/Id"}}
    SubscriptionAnswer:
      type: object
      required: [subscription]
      properties: {subscription: {oneOf: [{$ref: "#/components/schemas/Subscription"}, {type: "null"}]}}
    PayRequest:
      type: object
      required: [operation, invoiceId, paymentMethodId]
      properties:
        operation: {const: pay-invoice}
        invoiceId: {$ref: "#/components/schemas/Id"}
        paymentMethodId: {$ref: "#/components/schemas/Text", description: Null for the customer's default.}
    PayAnswer:
      type: object
      required: [status, invoice]
      properties:
        status: {enum: [succeeded, failed, pending, skipped]}
        reason: {enum: [invoice_settled, provider_retry_planned, do_not_retry, payment_pending]}
        invoice: {$ref: "#/components/schemas/Invoice"}
        payment: {$ref: "#/components/schemas/Payment"}
      if: {properties: {status: {const: skipped}}}
      then: {required: [reason]}
      else: {required: [payment]}
    CancelRequest:
      type: object
      required: [operation, subscriptionId, when, at, reason]
      properties:
        operation: {const: cancel-subscription}
        subscriptionId: {$ref: "#/components/schemas/Id"}
        when: {enum: [now, period_end, term_end]}
        at: {$ref: "#/components/schemas/Moment", description: "For `term_end`: when Ensue knows the term to end."}
        reason: {$ref: "#/components/schemas/Text"}
    CancelAnswer:
      type: object
      required: [subscription]
      properties: {subscription: {$ref: "#/components/schemas/Subscription"}}
    PageRequest:
      type: object
      required: [operation, accountId, returnUrl]
      properties:
        operation: {const: payment-page}
        accountId: {$ref: "#/components/schemas/Id"}
        returnUrl: {type: string}
    PageAnswer:
      type: object
      required: [url]
      properties: {url: {type: [string, "null"], pattern: "^https?://"}}
    Invoice:
      type: object
      required: [id, accountId, currency, status, amount]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        accountId: {$ref: "#/components/schemas/Id"}
        subscriptionId: {$ref: "#/components/schemas/Text"}
        number: {$ref: "#/components/schemas/Text"}
        currency: {$ref: "#/components/schemas/Currency"}
        status: {enum: [draft, upcoming, pending_approval, scheduled, processing, issued, void, paid, canceled, overdue]}
        providerStatus: {$ref: "#/components/schemas/Text"}
        amount: {$ref: "#/components/schemas/Money"}
        amountPaid: {$ref: "#/components/schemas/Money"}
        amountDue: {$ref: "#/components/schemas/Money", description: "Left out, `amount` less `amountPaid`."}
        issueDate: {$ref: "#/components/schemas/Moment"}
        dueDate: {$ref: "#/components/schemas/Moment"}
        paidDate: {$ref: "#/components/schemas/Moment"}
        voidDate: {$ref: "#/components/schemas/Moment"}
        nextRetryAt: {$ref: "#/components/schemas/Moment", description: When the system will itself try again.}
        autoPay: {type: boolean}
        externalReference: {$ref: "#/components/schemas/Text"}
        payUrl: {$ref: "#/components/schemas/Text"}
    Subscription:
      type: object
      required: [id, accountId, status]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        accountId: {$ref: "#/components/schemas/Id"}
        name: {$ref: "#/components/schemas/Text"}
        status: {enum: [draft, sent, accepted, active, canceled, paused, pending_approval, rejected, withdrawn, expired]}
        providerStatus: {$ref: "#/components/schemas/Text"}
        currency: {$ref: "#/components/schemas/Currency"}
        contractStartDate: {$ref: "#/components/schemas/Moment"}
        contractEndDate: {$ref: "#/components/schemas/Moment"}
        currentPeriodEnd: {$ref: "#/components/schemas/Moment"}
        cancelAt: {$ref: "#/components/schemas/Moment"}
        endedAt: {$ref: "#/components/schemas/Moment"}
        cancelationReason: {$ref: "#/components/schemas/Text"}
        autoRenew: {type: boolean}
        acv: {$ref: "#/components/schemas/Money"}
        arr: {$ref: "#/components/schemas/Money"}
        mrr: {$ref: "#/components/schemas/Money"}
    Payment:
      type: object
      description: Its status, invoice and account are those of the answer.
      required: [id, amount]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        amount: {$ref: "#/components/schemas/Money"}
        currency: {$ref: "#/components/schemas/Currency", description: "Left out, the invoice's."}
        paymentMethodId: {$ref: "#/components/schemas/Text"}
        failureReason: {$ref: "#/components/schemas/Text"}
        doNotRetry: {type: boolean, description: The same payment method must not be tried again.}
        createdAt: {$ref: "#/components/schemas/Moment"}
