"""Any billing system that serves Ensue's contract, as a billing provider."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from ensue.connectors.billing_http import answers
from ensue.connectors.billing_http.client import BillingSystem, OddAnswer
from ensue.core import record_fields
from ensue.core.errors import Invalid
from ensue.core.happenings import Fields
from ensue.core.tables import Connection
from ensue.engine.context import Call
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.billing.providers.contract import CancelOrder, Charged, ChargeOrder, Records
from ensue.features.billing.subscriptions import ENDED
from ensue.language.instants import format_instant

T = TypeVar("T")

_ENSUES_OWN = ("connection", "tagIds", "isRetry", "quoteId", "renewedById")
# An answer is the record as it stands, so these go when it leaves them out. Other fields are then kept.
_FLEETING = {"invoice": ("amountDue", "nextRetryAt"), "subscription": ("cancelAt",), "payment": ()}


async def get(call: Call, kind: Literal["invoice", "subscription"], record_id: str) -> Records:
    operation, wanted = f"get-{kind}", {f"{kind}Id": record_id}
    if kind == "invoice":
        given = (await _ask(call, operation, wanted, answers.InvoiceAnswer)).invoice
    else:
        given = (await _ask(call, operation, wanted, answers.SubscriptionAnswer)).subscription
    return {} if given is None else {kind: [_record(call, operation, kind, given, record_id)]}


async def pay(call: Call, order: ChargeOrder) -> Charged:
    """The system keeps each key's answer, so an attempt after a crash is the same request again."""
    operation, wanted = "pay-invoice", {"invoiceId": order.invoice_id, "paymentMethodId": order.payment_method_id}
    paid = await _ask(call, operation, wanted, answers.Paid, order.key)
    invoice = _record(call, operation, "invoice", paid.invoice, order.invoice_id)
    if order.first_tried_at is not None:  # a kept answer shows the invoice as it was then
        noted = call.request, call.response
        [invoice] = (await get(call, "invoice", order.invoice_id)).get("invoice", [invoice])
        call.request, call.response = noted
    if paid.status == "skipped":
        return Charged("skipped", {"invoice": [invoice]}, reason=paid.reason)
    implied = {"invoiceId": invoice["id"], "accountId": invoice["accountId"], "status": paid.status}
    usual = {"currency": invoice["currency"], "createdAt": format_instant(order.first_tried_at or call.started_at)}
    payment = _record(call, operation, "payment", usual | implied | (paid.payment or {}))
    if any(payment[name] != value for name, value in implied.items()):
        raise OddAnswer(operation, "its payment has another status, invoice or account than the answer")
    records = {"invoice": [invoice], "payment": [payment | {"isRetry": True}]}
    reason = (payment.get("failureReason") or "unknown") if paid.status == "failed" else None
    return Charged(paid.status, records, payment["id"], payment.get("paymentMethodId"), reason)


async def cancel(call: Call, order: CancelOrder) -> Records:
    operation, at = "cancel-subscription", order.at if order.when == "term_end" else None
    wanted = {"subscriptionId": order.subscription_id, "when": order.when, "reason": order.reason}
    wanted["at"] = None if at is None else format_instant(at)
    given = (await _ask(call, operation, wanted, answers.Cancelled, order.key)).subscription
    subscription = _record(call, operation, "subscription", given, order.subscription_id)
    if subscription["status"] not in ENDED and (order.when == "now" or not subscription["cancelAt"]):
        raise OddAnswer(operation, "the subscription in it is not cancelled as was asked")
    return {"subscription": [subscription]}


async def payment_page(services: Services, settings: Mapping[str, Any], account_id: str, return_url: str) -> str | None:
    wanted = {"accountId": account_id, "returnUrl": return_url}
    return (await _system(services, settings).ask("payment-page", wanted, answers.PaymentPage)).url


async def check(engine: Engine, connection: Connection, settings: Mapping[str, Any]) -> str:
    checked = await _system(engine.services, settings).ask("check", {}, answers.Checked)
    return f"The billing system {checked.name[:100]!r}"


def _system(services: Services, settings: Mapping[str, Any]) -> BillingSystem:
    return BillingSystem(services.transports.http, settings, services.clock.now)


async def _ask(call: Call, operation: str, fields: Mapping[str, Any], shape: type[T], key: str | None = None) -> T:
    system = _system(call.services, call.secrets)
    try:
        return await system.ask(operation, fields, shape, key)
    finally:
        call.request, call.response = system.request, system.response


def _record(call: Call, operation: str, kind: str, given: Fields, asked_for: str | None = None) -> Fields:
    """Fields that Ensue does not know are dropped. The rest are checked now, so that storing them cannot fail."""
    declared = call.services.catalog.records[kind]
    known = {"id", *(field.name for field in declared.fields)}.difference(_ENSUES_OWN)
    fields = dict.fromkeys(_FLEETING[kind]) | {name: value for name, value in given.items() if name in known}
    try:
        entry = record_fields.read(declared, fields, call.started_at)
        record_fields.require(declared, entry.changes)
    except Invalid as error:
        raise OddAnswer(operation, f"its {kind} will not do: {error}") from None
    if asked_for not in (None, entry.id):
        raise OddAnswer(operation, f"it is about the {kind} '{entry.id}', not '{asked_for}'")
    return {"id": entry.id, **entry.changes, "connection": call.effect.connection}
