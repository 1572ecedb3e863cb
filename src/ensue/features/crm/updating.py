"""`set_opportunity_stage` and `update_crm_record`, whose writes do not come back as events."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.connectors.crm import CrmRecord
from ensue.core import connections, ledger
from ensue.core.happenings import Fields
from ensue.engine.context import Call, Context
from ensue.features.crm import opportunities, snapshots
from ensue.features.crm.opportunities import Located
from ensue.features.crm.tables import OwnWrite
from ensue.features.crm.values import is_same, stage_named
from ensue.features.crm.visits import Visit
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.transaction import Transaction


def prepare_stage(context: Context, inputs: Mapping[str, Any]) -> Effect | Fields:
    name, value = opportunities.exactly_one(inputs, "subscriptionId", "quoteId", "recordID")
    linked = _opportunities_of_subscription(context, value) if name == "subscriptionId" else None
    if linked is None:
        found = opportunities.locate(context, inputs)
    else:
        found = opportunities.of_id(context, next(iter(linked), None))
    if found.connection is None:
        return _stage_outputs(found.record_id, "no_crm_integration")
    if linked and len(linked) > 1:
        return _stage_outputs(None, "ambiguous_subscription")
    if found.record_id is None:
        return _stage_outputs(None, "no_opportunity_link")
    if connections.settings_of(context.services.keyring, found.connection).get("stages_inbound_only"):
        return _stage_outputs(found.record_id, "stage_owned_inbound")
    return opportunities.effect(found.connection, recordID=found.record_id, stage=inputs["stage"])


async def send_stage(call: Call) -> Fields:
    visit, request = Visit.of(call), call.effect.request
    record, words = await visit.look(request["recordID"]), visit.crm.words
    stage = stage_named(await visit.stages(), request["stage"], record.fields.get(words.pipeline or ""))
    values = {words.stage: stage.id} | ({words.pipeline: stage.pipeline} if words.pipeline else {})
    return _stage_outputs(record.id, None if await write_values(visit, call, record, values) else "stage_already_set")


def prepare_update(context: Context, inputs: Mapping[str, Any]) -> Effect | Fields:
    found = opportunities.of_quote(context, inputs["quoteId"])
    if found.connection is None or found.record_id is None:
        reason = "no_linked_opportunity" if found.connection else "no_crm_integration"
        return {"updated": False, "skipped": True, "opportunityId": found.id, "reason": reason}
    return opportunities.effect(
        found.connection, recordID=found.record_id, opportunityId=found.id, **wanted(found, inputs)
    )


async def send_update(call: Call) -> Fields:
    request = call.effect.request
    is_updated = await update(Visit.of(call), call, request["recordID"])
    return {"updated": is_updated, "skipped": not is_updated, "opportunityId": request["opportunityId"], "reason": None}


def wanted(found: Located, inputs: Mapping[str, Any]) -> Fields:
    """What a step would have the CRM's record say: its own inputs, else the quote's amount."""
    source = found.quote or found.opportunity or {}
    amount = source.get("amount") if inputs.get("amount") is None else inputs["amount"]
    currency = None if amount is None else inputs.get("currency") or source.get("currency")
    given = {name: inputs.get(name) for name in ("name", "fields")}
    return given | {"amount": amount, "currency": currency, "closeDate": (inputs.get("closeDate") or "")[:10] or None}


def in_their_words(visit: Visit, request: Mapping[str, Any], held: Mapping[str, Any]) -> dict[str, Any]:
    words, own = visit.crm.words, request.get("fields", {})
    if words.stage.lower() in map(str.lower, own):
        raise Fault(f"'fields' may not hold {words.stage}; name a stage with 'stage', or with set_opportunity_stage")
    names = {"name": words.name, "amount": words.amount, "closeDate": words.close_date}
    values = {theirs: request[ours] for ours, theirs in names.items() if ours in request}
    currency, theirs = request.get("currency", "").upper(), held.get(words.currency or "") or visit.currency
    if currency and currency != theirs:
        if words.currency:
            values[words.currency] = currency
        elif theirs:
            raise Fault(f"the amount is in {currency}, and '{visit.connection.name}' keeps every amount in {theirs}")
    return values | dict(own)


async def update(visit: Visit, call: Call, record_id: str) -> bool:
    request = call.effect.request
    record = await visit.look(record_id, request.get("fields", ()))
    return await write_values(visit, call, record, in_their_words(visit, request, record.fields))


async def write_values(visit: Visit, call: Call, record: CrmRecord, values: Mapping[str, Any]) -> bool:
    """Send the values that differ from the record just read. Say whether this step has changed it, on any attempt."""
    key = visit.workspace_id, visit.connection.name, record.id, call.key
    changes = {name: value for name, value in values.items() if not is_same(value, record.fields.get(name))}
    earlier = await visit.read(lambda tx: tx.get(OwnWrite, *key))
    # What a person has changed since an earlier attempt was seen to land is left as they put it.
    has_landed = earlier is not None and not loads_stored(earlier.unseen) and changes.keys() <= set(visit.watched)
    if not changes or has_landed:
        return earlier is not None
    await visit.write(partial(_announce, visit, key, {n: v for n, v in changes.items() if n in visit.watched}))
    try:
        await visit.crm.update("opportunity", record.id, changes)
    except Fault as fault:
        if is_refusal(fault):
            await visit.write(lambda tx: tx.delete(OwnWrite, [key]))
        raise
    call.response = {"written": changes}
    with suppress(Fault):  # the next poll makes up for it
        await visit.look(record.id)
    return True


def is_refusal(fault: Fault) -> bool:
    """Whether the request surely changed nothing."""
    return fault.kind != "passing" or (fault.status or 500) < 500


def _announce(visit: Visit, key: tuple[int, str, str, str], values: Mapping[str, Any], tx: Transaction) -> None:
    snapshots.locked_poll(tx, visit.connection)
    tx.upsert([OwnWrite(*key, tx.now, dumps(values))])


def _opportunities_of_subscription(context: Context, subscription_id: str) -> set[str]:
    tx, workspace_id = context.tx, context.workspace_id
    subscription = ledger.find(tx, workspace_id, "subscription", subscription_id)
    quotes = ledger.of_account(tx, workspace_id, "quote", subscription["accountId"])
    return {q["opportunityId"] for q in quotes if q["subscriptionId"] == subscription_id and q["opportunityId"]}


def _stage_outputs(record_id: str | None, reason: str | None) -> Fields:
    return {"updated": not reason, "skipped": bool(reason), "opportunityExternalId": record_id, "reason": reason}
