"""The kinds of billing record, and what derives events from each."""

from typing import Any

from ensue.catalog.declarations import RecordKind, Watcher
from ensue.catalog.fields import Field, describe, problems
from ensue.catalog.record_fields import CUSTOMER, PROPERTIES, TAG_IDS, currency, moment
from ensue.features.data.urls import check_url

INVOICE_STATUSES = (
    *("draft", "upcoming", "pending_approval", "scheduled", "processing"),
    *("issued", "void", "paid", "canceled", "overdue"),
)
SUBSCRIPTION_STATUSES = (
    *("draft", "sent", "accepted", "active", "canceled"),
    *("paused", "pending_approval", "rejected", "withdrawn", "expired"),
)
QUOTE_KINDS = ("new", "renewal", "expansion")
MAX_SIGNERS = 20

_HERE = "ensue.features.billing"
_ACCOUNT = Field("accountId", required=True)
_SOURCE = (
    Field("connection", description="The billing connection that it lives in. Left out, the oldest one."),
    Field("providerStatus", description="The status in that system's own words."),
)
_SIGNER = (
    Field("email", required=True),
    Field("name"),
    Field("type", choices=("customer", "internal")),
    Field("signedAt"),
    Field("signedAs"),
)


def check_signers(signers: list[Any]) -> None:
    if len(signers) > MAX_SIGNERS:
        raise ValueError(f"there are more than the limit of {MAX_SIGNERS} signers")
    for signer in signers:
        if not isinstance(signer, str | dict):
            raise ValueError(f"a signer is an address, or an object with an 'email', not {describe(signer)}")
        if isinstance(signer, dict) and (found := problems(_SIGNER, signer, closed=True)):
            raise ValueError(f"in a signer, {'; '.join(found)}")


INVOICE = RecordKind(
    "invoice",
    "An issued invoice becomes `overdue` by itself, at the customer's midnight after its due date.",
    (
        Field("accountId", description="Left out, the contact's; one who has none gets an account.", required=True),
        *(field for field in CUSTOMER if field.name != "accountId"),
        Field("subscriptionId"),
        Field("jobId"),
        Field("number", description="What the customer knows it by."),
        currency(required=True),
        Field("status", required=True, choices=INVOICE_STATUSES),
        Field("amount", "decimal", required=True),
        Field("amountPaid", "decimal", default=0),
        Field("amountDue", "decimal", "Left out, `amount` less `amountPaid`. It is 0 once paid, void or canceled."),
        moment("issueDate"),
        moment("dueDate"),
        Field("autoPay", "boolean", default=False),
        moment("paidDate"),
        moment("voidDate"),
        Field("externalReference"),
        Field("payUrl", description="Where to pay. Left out, runs read a signed link to Ensue.", check=check_url),
        moment("nextRetryAt", "When the billing system will itself try to collect again."),
        TAG_IDS,
        *_SOURCE,
        PROPERTIES,
    ),
    computed=(
        Field("overdueDays", "integer", "Calendar days since the due date while it is owed, otherwise 0."),
        Field("dueInDays", "integer", "Calendar days until the due date; negative after it."),
    ),
    complete=f"{_HERE}.invoices:complete",
    view=f"{_HERE}.invoices:view",
    in_run=f"{_HERE}.customer_links:with_pay_link",
)
SUBSCRIPTION = RecordKind(
    "subscription",
    "Its term ends at `contractEndDate`.",
    (
        Field("name"),
        _ACCOUNT,
        Field("status", required=True, choices=SUBSCRIPTION_STATUSES),
        currency(),
        Field("contractPeriodType"),
        Field("contractDuration", "integer"),
        moment("contractStartDate"),
        moment("contractEndDate"),
        moment("activatedAt"),
        moment("endedAt"),
        Field("autoRenew", "boolean", default=False),
        Field("renewalPeriodType"),
        Field("renewalDuration", "integer"),
        Field("cancelationReason"),
        Field("signedByCustomer", "boolean", default=False),
        Field("customerName", description="Left out, the account's name."),
        *(Field(name, "decimal") for name in ("acv", "arr", "mrr")),
        moment("currentPeriodEnd"),
        moment("cancelAt", "When a scheduled cancellation takes effect."),
        Field("renewedById", description="The subscription that follows this one."),
        Field("quoteId", description="The quote of Ensue's that made it."),
        TAG_IDS,
        *_SOURCE,
        PROPERTIES,
    ),
    computed=(Field("daysUntilRenewal", "integer", "Calendar days until the term ends."),),
    complete=f"{_HERE}.subscriptions:complete",
    view=f"{_HERE}.subscriptions:view",
)
PAYMENT = RecordKind(
    "payment",
    "One attempt to collect.",
    (
        _ACCOUNT,
        Field("invoiceId"),
        Field("paymentMethodId"),
        Field("amount", "decimal", required=True),
        currency(required=True),
        Field("status", required=True, choices=("pending", "succeeded", "failed")),
        Field("failureReason"),
        Field("doNotRetry", "boolean", "The same payment method must not be tried again."),
        Field("isRetry", "boolean", "Ensue's own retry made it."),
        moment("createdAt"),
        *_SOURCE,
        PROPERTIES,
    ),
)
PAYMENT_METHOD = RecordKind(
    "payment_method",
    "A stored card or other way to pay. Never a full card number.",
    (
        _ACCOUNT,
        Field("type", default="card"),
        Field("status", choices=("active", "removed"), default="active"),
        Field("cardBrand"),
        Field("cardLastFour"),
        Field("cardExpiryMonth", "integer", minimum=1, maximum=12),
        Field("cardExpiryYear", "integer", minimum=1970, maximum=9000),
        Field("isDefault", "boolean"),
        Field("testDecline", description="On a `test_billing` connection, the reason for which it is declined."),
        *_SOURCE,
        PROPERTIES,
    ),
)
QUOTE = RecordKind(
    "quote",
    "It is `signed` once every signer has signed, and `expired` by itself at `expiresAt`.",
    (
        _ACCOUNT,
        Field("kind", choices=QUOTE_KINDS, default="new"),
        Field("status", required=True, choices=("draft", "sent", "signed", "void", "expired", "rejected")),
        Field("name"),
        Field("terms", description="Text that the signers see."),
        Field("amount", "decimal"),
        currency(),
        Field("subscriptionId", description="The subscription that it would start."),
        Field("baseSubscriptionId", description="The subscription that it renews or expands."),
        moment("termEnd", "Of a renewal: the end of the term that it follows."),
        Field("opportunityId"),
        Field("signers", "array", "Addresses, or `{email, name, type}`.", check=check_signers),
        moment("expiresAt"),
        moment("signedAt"),
        Field("runId", description="The run that made it."),
        TAG_IDS,
        *_SOURCE,
        PROPERTIES,
    ),
    complete=f"{_HERE}.signing:complete",
)
PREPAID_USAGE = RecordKind(
    "prepaid_usage",
    "How much of one prepaid price an account has used in a period.",
    (
        _ACCOUNT,
        Field("priceId", required=True),
        Field("productId", required=True),
        Field("productName"),
        Field("subscriptionVersionId", required=True),
        Field("maxUsageBeforeOverages", "integer", required=True, minimum=1),
        Field("currentUsage", "decimal", required=True, minimum=0),
        moment("periodStart"),
        moment("periodEnd"),
        *_SOURCE,
        PROPERTIES,
    ),
)
CREDIT = RecordKind(
    "credit",
    "A balance of credits.",
    (
        _ACCOUNT,
        Field("creditType", choices=("monetary", "units"), default="monetary"),
        Field("balance", "decimal", required=True),
        currency(),
        *_SOURCE,
        PROPERTIES,
    ),
)
TAG = RecordKind("tag", "A name for an id in `tagIds`.", (Field("name", required=True), Field("color"), PROPERTIES))

KINDS = (INVOICE, SUBSCRIPTION, PAYMENT, PAYMENT_METHOD, QUOTE, PREPAID_USAGE, CREDIT, TAG)
WATCHERS = (
    Watcher(
        "invoice", ("invoice_status_updated",), f"{_HERE}.invoices:changes", f"{_HERE}.invoices:deadlines", ("overdue",)
    ),
    Watcher(
        "subscription",
        ("subscription_renewal_window_entered",),
        f"{_HERE}.subscriptions:changes",
        f"{_HERE}.subscriptions:deadlines",
        ("active",),
    ),
    Watcher("payment", changes=f"{_HERE}.payments:changes"),
    Watcher("payment_method", ("card_expiring",), deadlines=f"{_HERE}.payments:card_deadlines"),
    Watcher("quote", changes=f"{_HERE}.signing:changes", deadlines=f"{_HERE}.signing:deadlines"),
    Watcher("prepaid_usage", changes=f"{_HERE}.metering:usage_changes"),
    Watcher("credit", changes=f"{_HERE}.metering:credit_changes"),
)
