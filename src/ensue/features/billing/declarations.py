"""What billing adds to the catalog. Its records are in `kinds`, and its events in `events`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ensue.catalog.declarations import EVEN_IF_SETTLED, Action, ConnectionKind, Feature, Gate
from ensue.catalog.fields import Field
from ensue.catalog.record_fields import currency
from ensue.features.billing.events import EVENTS
from ensue.features.billing.kinds import (
    INVOICE_STATUSES,
    KINDS,
    QUOTE_KINDS,
    SUBSCRIPTION_STATUSES,
    WATCHERS,
    check_signers,
)
from ensue.features.billing.shapes import SHAPES
from ensue.features.messaging.declarations import SEND_EMAIL

_HERE = "ensue.features.billing"
_MONEY_GATES = ("message", "charge", "cancellation")
_REASON = Field("reason", description="Why nothing was done.")
_MAIL = {field.name: field for field in SEND_EMAIL.parameters}
_NOTICE_OPTIONS = (
    Field("from", description="Left out, the billing settings' sender.", escape="header", check=_MAIL["from"].check),
    Field("template_id", description="A published template in place of the built-in wording."),
    _MAIL["window"],
)


def _needs(*names: str) -> tuple[Field, ...]:
    return tuple(Field(name, required=True) for name in names)


def _tallies(what: str) -> tuple[Field, ...]:
    return tuple(Field(word + what, "array") for word in ("sent", "failed", "skipped", "unknown"))


def _notice(name: str, description: str, handler: str, *parameters: Field) -> Action:
    return Action(
        name,
        description,
        "once",
        f"{_HERE}.notices:{handler}",
        SEND_EMAIL.sender,
        SEND_EMAIL.recorder,
        (*parameters, *_NOTICE_OPTIONS),
        SEND_EMAIL.outputs,
        ready=f"{_HERE}.notices:ready",
        tags=SEND_EMAIL.tags,
    )


def _bulk(name: str, description: str, handler: str, what: str, each: Action, *more: Field) -> Action:
    items = Field(what, "array", f"Ids, or the {what} that a lookup gave. Each goes once.", required=True)
    return Action(
        name,
        description,
        "pure",
        f"{_HERE}.notices:{handler}",
        parameters=(items, *_NOTICE_OPTIONS, *more),
        outputs=_tallies(what.title()),
        is_task=False,
        is_harmless=True,
        ready=each.ready,
        each=each,
        by_location=each.by_location,
    )


def _check_each(field: Field, given: Any) -> None:
    for value in given if isinstance(given, list) else [given]:
        if problem := field.problem(value):
            raise ValueError(f"each {problem}")


def _each(kind: Any, **rules: Any) -> Callable[[Any], None]:
    return partial(_check_each, Field("each", kind, required=True, **rules))


def _get_one(kind: str) -> Action:
    return Action(
        f"get_{kind}",
        f"Read one {kind}: afresh from its live billing connection, or else from Ensue's records.",
        "repeatable",
        f"{_HERE}.lookups:get_{kind}",
        f"{_HERE}.lookups:read",
        parameters=_needs(f"{kind}Id"),
        outputs=SHAPES[kind],
        is_harmless=True,
    )


def _get_many(kind: str, statuses: tuple[str, ...], *filters: Field) -> Action:
    parameters = (
        Field("status", "any", "A status, or a list of them.", check=_each("string", choices=statuses)),
        Field("accountId"),
        currency(),
        *filters,
        Field("tagIds", "array", "It has all of these."),
        Field("withoutTagIds", "array", "It has none of these."),
        Field("limit", "integer", minimum=1, maximum=100_000),
        Field("idsOnly", "boolean", "Give ids only, which is all that a bulk action needs."),
    )
    outputs = Field(f"{kind}s", "array"), Field("count", "integer")
    description = f"List Ensue's {kind} records that match every filter, by id."
    return Action(
        f"get_{kind}s",
        description,
        "pure",
        f"{_HERE}.lookups:get_{kind}s",
        None,
        None,
        parameters,
        outputs,
        is_harmless=True,
        by_location=True,
    )


_INVOICE_REMINDER = _notice(
    "send_invoice_reminder", "Remind a customer of an unpaid invoice.", "invoice_reminder", *_needs("invoiceId")
)
_INVOICE_REMINDER = replace(_INVOICE_REMINDER, by_location=True)
_RENEWAL_NOTICE = _notice("send_renewal_notice", "", "renewal_notice")
_SIGNATURE_REQUEST = _notice("send_signature_request", "", "signature_request")

ACTIONS = (
    _notice(
        "send_billing_info_request",
        "Email a link to the billing-details form.",
        "billing_info_request",
        *_needs("accountId"),
        EVEN_IF_SETTLED,
    ),
    _notice(
        "share_customer_portal_link",
        "Email a link to the customer's billing page.",
        "portal_link",
        *_needs("accountId"),
        EVEN_IF_SETTLED,
    ),
    _notice(
        "send_card_expiration_reminder",
        "Ask a customer to update a card, unless it has been replaced.",
        "card_reminder",
        *_needs("accountId", "paymentMethodId"),
        EVEN_IF_SETTLED,
    ),
    Action(
        "retry_invoice_payment",
        "Charge an invoice again. A decline is a result, not an error.",
        "repeatable",
        f"{_HERE}.charging:prepare",
        f"{_HERE}.charging:carry_out",
        parameters=(
            *_needs("previousPaymentId", "invoiceId"),
            Field("paymentMethodId", description="Left out, the customer's default."),
        ),
        outputs=(
            *map(Field, ("invoiceId", "paymentMethodId", "paymentId")),
            Field("status", choices=("succeeded", "failed", "pending", "skipped")),
            Field("failureReason"),
            _REASON,
        ),
        ready=f"{_HERE}.systems:ready_to_charge",
        tags=frozenset({"charge"}),
    ),
    _INVOICE_REMINDER,
    _bulk(
        "send_invoice_reminders_bulk", "Remind of many invoices.", "remind_of_invoices", "invoices", _INVOICE_REMINDER
    ),
    Action(
        "cancel_subscription",
        "Cancel a subscription in its billing system, or with none, in Ensue's records.",
        "repeatable",
        f"{_HERE}.cancelling:cancel_subscription",
        f"{_HERE}.cancelling:carry_out",
        parameters=(
            *_needs("subscriptionId"),
            Field("when", choices=("now", "period_end", "term_end"), default="now"),
            Field("reason"),
            Field("invoiceId", description="Skip if this invoice is settled. Left out, the one that started the run."),
            EVEN_IF_SETTLED,
        ),
        outputs=(Field("subscriptionId"), Field("effectiveDate"), _REASON),
        ready=f"{_HERE}.systems:ready",
        tags=frozenset({"cancellation"}),
    ),
    _bulk(
        "send_subscriptions_autorenewal_notification_bulk",
        "Tell customers that their subscriptions will renew. Those that will not are skipped.",
        "tell_of_renewals",
        "subscriptions",
        _RENEWAL_NOTICE,
        EVEN_IF_SETTLED,
    ),
    Action(
        "send_subscription_signature_reminder",
        "Remind each signer who has not yet signed a subscription's quote.",
        "local",
        f"{_HERE}.quote_steps:remind_signers",
        parameters=(*_needs("subscriptionId"), *_NOTICE_OPTIONS, EVEN_IF_SETTLED),
        outputs=_tallies("Signers"),
        is_task=False,
        ready=_SIGNATURE_REQUEST.ready,
        each=_SIGNATURE_REQUEST,
    ),
    Action(
        "create_quote",
        "Make a quote with its draft subscription, and if asked, send it to its signers.",
        "local",
        f"{_HERE}.quote_steps:create_quote",
        parameters=(
            Field("kind", required=True, choices=QUOTE_KINDS),
            *_needs("accountId"),
            Field("subscriptionId", description="To renew or expand. Left out, the trigger's, or the only active one."),
            Field("opportunityId"),
            Field("name"),
            Field("terms"),
            Field("amount", "decimal", "For the whole term. A renewal's default follows from its `acv`.", minimum=0),
            Field("upliftPercent", "decimal", "Raises that default.", default=0, minimum=-100, maximum=1000),
            currency(),
            Field("months", "integer", "The length of the term.", default=12, minimum=1, maximum=120),
            Field("validFor", "duration", default="30 days"),
            Field("send", "boolean", default=False),
            Field(
                "signers",
                "array",
                "Addresses, or `{email, name, type}`. Left out, the billing contact.",
                check=check_signers,
            ),
            *_NOTICE_OPTIONS,
            EVEN_IF_SETTLED,
        ),
        outputs=(
            Field("created", "boolean"),
            *map(Field, ("quoteId", "subscriptionId", "opportunityId")),
            _REASON,
            *_tallies("Signers"),
        ),
        ready=_SIGNATURE_REQUEST.ready,
        each=_SIGNATURE_REQUEST,
    ),
    Action(
        "activate_quote",
        "Start a quote's subscription in Ensue's records, unless a signer has yet to sign.",
        "local",
        f"{_HERE}.quote_steps:activate_quote",
        parameters=_needs("quoteId"),
        outputs=(Field("activated", "boolean"), Field("quoteId"), Field("subscriptionId"), _REASON),
    ),
    _get_one("invoice"),
    _get_many(
        "invoice",
        INVOICE_STATUSES,
        Field("subscriptionId"),
        Field("autoPay", "boolean"),
        Field("minOverdueDays", "integer"),
        Field("maxOverdueDays", "integer"),
        Field("overdueDays", "array", "Exactly one of these, such as `[3, 10, 30]`.", check=_each("integer")),
        Field("dueWithinDays", "integer"),
        Field("minAmountDue", "number"),
    ),
    _get_one("subscription"),
    _get_many(
        "subscription",
        SUBSCRIPTION_STATUSES,
        Field("autoRenew", "boolean"),
        Field("renewsWithinDays", "integer"),
        Field("daysUntilRenewal", "array", "Exactly one of these, such as `[30]`.", check=_each("integer")),
    ),
    Action(
        "set_tags_on_entity",
        "Set the tags of an account, an invoice, a subscription or a quote.",
        "local",
        f"{_HERE}.tagging:set_tags",
        parameters=(
            Field("entityType", required=True, choices=("account", "customer", "invoice", "subscription", "quote")),
            *_needs("entityId"),
            Field("tagIds", "array", required=True),
            Field("mode", choices=("replace", "add", "remove"), default="replace"),
        ),
        outputs=(Field("entityType"), Field("entityId"), Field("tagIds", "array")),
        by_location=True,
    ),
)

FEATURE = Feature(
    actions=ACTIONS,
    events=EVENTS,
    gates=(
        Gate("settled invoice", f"{_HERE}.settled:gate", 20, _MONEY_GATES),
        Gate("changed invoice", f"{_HERE}.notices:reword_reminder", 21, ("mail",)),
        Gate("pending payment", f"{_HERE}.settled:await_payment", 80, ("cancellation",)),
        Gate("last look", f"{_HERE}.settled:last_look", 90, _MONEY_GATES),
    ),
    connections=(ConnectionKind("test_billing", "Charges and cancels in Ensue's own records. No money moves.", ()),),
    records=KINDS,
    record_hooks=(f"{_HERE}.live_ids:refuse_invented",),
    watchers=WATCHERS,
    scenario_items={"billing_setting": f"{_HERE}.settings:scenario_item"},
)
