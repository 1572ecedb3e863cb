"""`test_billing`: Ensue's own records stand in for a billing system. No money moves."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.core import ledger
from ensue.engine.context import Call
from ensue.engine.services import Services
from ensue.features.billing import invoices, payments
from ensue.features.billing.providers.contract import CancelOrder, Charged, ChargeOrder, Records
from ensue.language.instants import format_instant
from ensue.store.transaction import Transaction

_NOTE = "No billing system was asked: only Ensue's own records changed."


async def get(call: Call, kind: str, record_id: str) -> Records:
    return {}


async def pay(call: Call, order: ChargeOrder) -> Charged:
    call.request, call.response = call.effect.request, _NOTE
    charged: Charged = await call.write(partial(_charge, call, order))
    return charged


async def cancel(call: Call, order: CancelOrder) -> Records:
    call.request, call.response = call.effect.request, _NOTE
    changes = {"id": order.subscription_id, "cancelationReason": order.reason, "autoRenew": False}
    at = call.started_at if order.when == "now" else order.at
    if at is None:
        raise Fault(f"the subscription '{order.subscription_id}' has no date on which its period ends")
    return {"subscription": [changes | {"cancelAt": format_instant(at)}]}


async def payment_page(services: Services, settings: Mapping[str, Any], account_id: str, return_url: str) -> None:
    """There is none."""


def _charge(call: Call, order: ChargeOrder, tx: Transaction) -> Charged:
    workspace_id, now = call.due.workspace_id, format_instant(tx.now)
    stored = ledger.get(tx, workspace_id, "invoice", order.invoice_id)
    implied = {"id": order.invoice_id, "accountId": call.effect.about["declined"]["accountId"]}
    implied |= {"amount": order.amount, "amountDue": order.amount, "currency": order.currency}
    invoice = stored or implied
    if stored and invoices.is_settled(stored):
        return Charged("skipped", {}, reason="invoice_settled")
    method = payments.method_for(tx, workspace_id, invoice["accountId"], order.payment_method_id)
    decline, payment_id = method.get("testDecline"), f"test_{order.key[-12:]}"
    payment = {"id": payment_id, "invoiceId": invoice["id"], "accountId": invoice["accountId"], "createdAt": now}
    payment |= {"amount": invoice["amountDue"], "currency": invoice["currency"], "paymentMethodId": method.get("id")}
    if decline:
        records = {"payment": [payment | {"status": "failed", "failureReason": decline}]}
        return Charged("failed", records, payment_id, method.get("id"), decline)
    paid = ({} if stored else implied) | {"id": invoice["id"], "status": "paid", "paidDate": now}
    records = {"invoice": [paid], "payment": [payment | {"status": "succeeded"}]}
    return Charged("succeeded", records, payment_id, method.get("id"))
