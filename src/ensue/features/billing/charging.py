"""`retry_invoice_payment`."""

from functools import partial
from typing import Any

from ensue.catalog.fields import Field, problems
from ensue.catalog.outcomes import Effect, Fault
from ensue.catalog.record_fields import currency
from ensue.core import ledger
from ensue.core.happenings import Fields
from ensue.core.identifiers import identifier
from ensue.engine.context import Call, Context
from ensue.features.billing import charge_log, payments, storing, systems
from ensue.features.billing.providers.contract import KEY_PREFIX, Charged, ChargeOrder
from ensue.features.billing.tables import Charge
from ensue.language.instants import parse_local_time
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.transaction import Transaction

_FAILURE = Field("accountId", required=True), Field("amount", "decimal", required=True), currency(required=True)
_CHARGEABLE = ("issued", "overdue", "processing", "paid", "void", "canceled")  # the last three are then skipped


def prepare(context: Context, inputs: dict[str, Any]) -> Effect:
    invoice_id, previous = (identifier(inputs[name], name) for name in ("invoiceId", "previousPaymentId"))
    invoice = ledger.get(context.tx, context.workspace_id, "invoice", invoice_id) or {}
    connection = systems.connection_of(context.tx, context.workspace_id, invoice)
    if connection is None:
        raise Fault(systems.NO_CONNECTION)
    if invoice and invoice["status"] not in _CHARGEABLE and connection.kind == systems.SANDBOX:
        raise Fault(f"the invoice '{invoice_id}' is '{invoice['status']}', so it cannot be charged")
    request = {"invoiceId": invoice_id, "previousPaymentId": previous, "paymentMethodId": inputs.get("paymentMethodId")}
    told = dict(context.payload) if context.payload.get("paymentId") == previous else {}
    if not invoice and connection.kind == systems.SANDBOX:  # the failed payment stands in for it
        if context.state.run.chases != invoice_id or problems(_FAILURE, told):
            raise Fault(f"there is no invoice '{invoice_id}'", status=404)
        invoice = {"amountDue": told["amount"], "currency": told["currency"]}
    request |= {"amount": invoice.get("amountDue"), "currency": invoice.get("currency")}
    declined = {name: told.get(name) for name in ("failureReason", "paymentMethodId", "accountId")}
    effect = systems.effect(context, connection, request, declined=declined)
    effect.if_skipped = _outputs(invoice_id, Charged("skipped", {}))
    return effect


async def carry_out(call: Call) -> dict[str, Any]:
    request, key = call.effect.request, KEY_PREFIX + call.key
    when = call.started_at, call.started_at
    charge = Charge(call.due.workspace_id, request["invoiceId"], key, call.effect.about["run_id"], *when)
    order: ChargeOrder | Fields = await call.write(partial(_begin, call, charge))
    if not isinstance(order, ChargeOrder):
        return order
    charged = await systems.provider(call.connection).pay(call, order)
    outputs: Fields = await call.write(partial(_finish, call, charge, charged))
    return outputs


def _begin(call: Call, charge: Charge, tx: Transaction) -> ChargeOrder | Fields:
    """Commit the intent and give the order, unless the answer is known without asking."""
    request = call.effect.request
    earlier = charge_log.find(tx, charge.workspace_id, charge.invoice_id, charge.key)
    if earlier and earlier.outputs:
        known: Fields = loads_stored(earlier.outputs)
        return known
    # Stripe is asked these things itself, just before it is asked to charge.
    if not earlier and call.connection and call.connection.kind != "stripe" and (skipped := _objection(tx, call)):
        return _outputs(charge.invoice_id, skipped)
    charge.first_tried_at = earlier.first_tried_at if earlier else charge.first_tried_at
    charge_log.begin(tx, charge)
    owed = request["amount"], request["currency"]
    since = earlier.first_tried_at if earlier else None
    return ChargeOrder(charge.invoice_id, charge.key, request["paymentMethodId"], *owed, since)


def _objection(tx: Transaction, call: Call) -> Charged | None:
    workspace_id, request, told = call.due.workspace_id, call.effect.request, call.effect.about["declined"]
    invoice = ledger.get(tx, workspace_id, "invoice", request["invoiceId"]) or {}
    if invoice.get("nextRetryAt") and parse_local_time(invoice["nextRetryAt"], "UTC") > tx.now:
        return Charged("skipped", {}, reason="provider_retry_planned")
    account_id = invoice.get("accountId") or told["accountId"] or ""
    made = [
        p for p in ledger.of_account(tx, workspace_id, "payment", account_id) if p["invoiceId"] == request["invoiceId"]
    ]
    if invoice.get("status") == "processing" or any(payment["status"] == "pending" for payment in made):
        return Charged("skipped", {}, reason="payment_pending")
    method = payments.method_for(tx, workspace_id, account_id, request["paymentMethodId"]).get("id")
    if any(payments.forbids_retry(payment, method) for payment in (*made, told)):
        return Charged("skipped", {}, reason="do_not_retry")
    return None


def _finish(call: Call, charge: Charge, charged: Charged, tx: Transaction) -> Fields:
    for payment in charged.records.get("payment", ()):
        if payment["id"] == charged.payment_id and charged.status != "skipped":
            payment["isRetry"] = True
    storing.store(tx, systems.actor_of(call), charged.records, call.started_at)
    outputs = _outputs(charge.invoice_id, charged)
    charge.payment_id, charge.outputs = None if charged.status == "skipped" else charged.payment_id, dumps(outputs)
    charge_log.finish(tx, charge)
    return outputs


def _outputs(invoice_id: str, charged: Charged) -> Fields:
    return {
        "invoiceId": invoice_id,
        "paymentMethodId": charged.payment_method_id,
        "paymentId": charged.payment_id,
        "status": charged.status,
        "failureReason": charged.failure_reason,
        "skipped": charged.status == "skipped",
        "reason": charged.reason,
    }
