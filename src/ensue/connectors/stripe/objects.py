"""The parts of Stripe's objects that Ensue reads, in their shapes from before and after 2025-03-31.basil."""

from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, field

from ensue.connectors.charges import FINAL_DECLINES

T = TypeVar("T")

Id = Annotated[str, Meta(pattern=r"\A[^\x00-\x1f\x7f]{1,200}\Z")]
Seconds = Annotated[int, Meta(ge=0, le=253_402_300_799)]
Currency = Annotated[str, Meta(pattern=r"\A[a-zA-Z]{3}\Z")]


class Named(Struct):
    id: Id


class Page(Struct, Generic[T]):
    data: list[T]
    has_more: bool


class InvoiceSettings(Struct):
    default_payment_method: Id | None = None


class Customer(Named):
    deleted: bool = False
    name: str | None = None
    email: str | None = None
    metadata: dict[str, Any] | None = None
    default_source: Id | None = None
    invoice_settings: InvoiceSettings = field(default_factory=InvoiceSettings)

    @property
    def default_method(self) -> str | None:
        return self.invoice_settings.default_payment_method or self.default_source


class Card(Struct):
    exp_month: int
    exp_year: int
    brand: str | None = None
    last4: str | None = None


class PaymentMethod(Named):
    customer: Id | None = None
    card: Card | None = None


class SubscriptionDetails(Struct):
    subscription: Id | None = None


class InvoiceParent(Struct):
    type: str
    subscription_details: SubscriptionDetails | None = None


class InvoiceTransitions(Struct):
    finalized_at: Seconds | None = None
    paid_at: Seconds | None = None
    voided_at: Seconds | None = None


class Invoice(Named):
    status: Literal["draft", "open", "paid", "uncollectible", "void"]
    currency: Currency
    amount_due: int
    amount_paid: int
    amount_remaining: int
    customer: Id | None = None
    number: str | None = None
    collection_method: str | None = None
    due_date: Seconds | None = None
    next_payment_attempt: Seconds | None = None
    hosted_invoice_url: str | None = None
    default_payment_method: Id | None = None
    default_source: Id | None = None
    status_transitions: InvoiceTransitions = field(default_factory=InvoiceTransitions)
    parent: InvoiceParent | None = None
    subscription: Id | None = None  # before basil
    payment_intent: Id | UnsetType | None = UNSET  # before basil

    @property
    def subscription_id(self) -> str | None:
        if self.parent and self.parent.type == "subscription_details" and self.parent.subscription_details:
            return self.parent.subscription_details.subscription
        return self.subscription

    @property
    def owed(self) -> int:
        """`amount_remaining` does not fall when an invoice is voided or written off."""
        return self.amount_remaining if self.status in ("draft", "open") else 0


class PaymentLink(Struct):
    payment_intent: Id | None = None


class InvoicePayment(Named):
    invoice: Id
    payment: PaymentLink


class Problem(Struct):
    """The `error` of an answer, or a payment intent's last one."""

    type: str | None = None
    code: str | None = None
    message: str | None = None
    charge: Id | None = None


class PaymentIntent(Named):
    status: str
    last_payment_error: Problem | None = None


class Outcome(Struct):
    reason: str | None = None
    advice_code: str | None = None


class Charge(Named):
    status: Literal["succeeded", "pending", "failed"]
    amount: int
    currency: Currency
    created: Seconds
    customer: Id | None = None
    payment_intent: Id | None = None
    payment_method: Id | None = None
    failure_code: str | None = None
    failure_message: str | None = None
    outcome: Outcome | None = None
    invoice: Id | UnsetType | None = UNSET  # before basil

    @property
    def decline_code(self) -> str | None:
        return ((self.outcome and self.outcome.reason) or self.failure_code) if self.status == "failed" else None

    @property
    def forbids_retry(self) -> bool:
        advice = self.outcome and self.outcome.advice_code
        codes = advice, self.decline_code, self.failure_code
        return self.status == "failed" and any(code in FINAL_DECLINES for code in codes)


class Recurring(Struct):
    interval: Literal["day", "week", "month", "year"]
    interval_count: Annotated[int, Meta(ge=1)] = 1
    usage_type: str = "licensed"


class QuantityTransform(Struct):
    divide_by: Annotated[int, Meta(ge=1)]
    round: str


class Price(Struct):
    currency: Currency | None = None
    nickname: str | None = None
    unit_amount: int | None = None
    unit_amount_decimal: Decimal | None = None
    recurring: Recurring | None = None
    transform_quantity: QuantityTransform | None = None


class SubscriptionItem(Named):
    price: Price
    quantity: int | None = None
    current_period_end: Seconds | None = None


class CancellationDetails(Struct):
    comment: str | None = None
    feedback: str | None = None
    reason: str | None = None


class Subscription(Named):
    status: Literal[
        "incomplete", "incomplete_expired", "trialing", "active", "past_due", "unpaid", "paused", "canceled"
    ]
    currency: Currency
    items: Page[SubscriptionItem]
    customer: Id | None = None
    description: str | None = None
    start_date: Seconds | None = None
    cancel_at: Seconds | None = None
    cancel_at_period_end: bool = False
    ended_at: Seconds | None = None
    cancellation_details: CancellationDetails | None = None
    default_payment_method: Id | None = None
    default_source: Id | None = None
    current_period_end: Seconds | None = None  # before basil

    @property
    def period_end(self) -> int | None:
        """Items can have periods of different lengths. The customer is bound until the last of them ends."""
        ends = [item.current_period_end for item in self.items.data if item.current_period_end]
        return max(ends, default=self.current_period_end)

    @property
    def planned_end(self) -> int | None:
        return self.cancel_at or (self.period_end if self.cancel_at_period_end else None)

    @property
    def has_ended(self) -> bool:
        return self.status in ("canceled", "incomplete_expired")


class QuoteTransitions(Struct):
    accepted_at: Seconds | None = None


class Quote(Named):
    status: str
    amount_total: int
    currency: Currency | None = None
    customer: Id | None = None
    subscription: Id | None = None
    subscription_schedule: Id | None = None
    status_transitions: QuoteTransitions = field(default_factory=QuoteTransitions)


class CreditGrant(Named):
    customer: Id | None = None


class Money(Struct):
    currency: Currency
    value: int


class CreditAmount(Struct):
    monetary: Money | None = None


class Debit(Struct):
    amount: CreditAmount


class CreditBalance(Struct):
    available_balance: CreditAmount


class CreditSummary(Struct):
    balances: list[CreditBalance]


class UsageThreshold(Struct):
    gte: int
    meter: Id


class Alert(Named):
    title: str | None = None
    usage_threshold: UsageThreshold | None = None


class AlertTriggered(Struct):
    alert: Alert
    customer: Id
    value: int
    created: Seconds | None = None


class EventRequest(Struct):
    idempotency_key: str | None = None


class EventData(Struct):
    """In the shape of the account's own API version, whichever one is asked for."""

    object: dict[str, Any]
    previous_attributes: dict[str, Any] | None = None


class Event(Named):
    type: str
    created: Seconds
    data: EventData
    request: EventRequest | str | None = None  # a bare id before 2017

    @property
    def idempotency_key(self) -> str | None:
        return self.request.idempotency_key if isinstance(self.request, EventRequest) else None


class PortalSession(Struct):
    url: Annotated[str, Meta(pattern=r"\Ahttps://")]
