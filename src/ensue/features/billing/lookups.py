"""`get_invoice`, `get_invoices`, `get_subscription` and `get_subscriptions`."""

from collections.abc import Callable, Iterator
from functools import partial
from heapq import merge
from itertools import islice
from operator import eq, ge, itemgetter, le
from typing import Any, Literal

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import ledger
from ensue.core.happenings import Fields
from ensue.core.identifiers import identifier
from ensue.definition.plan import MAX_ITEMS
from ensue.engine.context import Call, Context
from ensue.engine.services import Services
from ensue.features.billing import customer_links, systems
from ensue.features.billing.shapes import SHAPES
from ensue.store.transaction import Transaction

Kind = Literal["invoice", "subscription"]

# By parameter: the field that it tests, and how the field must compare with it.
_FILTERS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "subscriptionId": ("subscriptionId", eq),
    "currency": ("currency", lambda value, wanted: value == wanted.upper()),
    "autoPay": ("autoPay", eq),
    "autoRenew": ("autoRenew", eq),
    "tagIds": ("tagIds", lambda tags, wanted: all(tag in tags for tag in wanted)),
    "withoutTagIds": ("tagIds", lambda tags, unwanted: not any(tag in tags for tag in unwanted)),
    "minOverdueDays": ("overdueDays", ge),
    "maxOverdueDays": ("overdueDays", le),
    "overdueDays": ("overdueDays", lambda days, wanted: days in wanted),
    "dueWithinDays": ("dueInDays", lambda days, most: 0 <= days <= most),
    "minAmountDue": ("amountDue", ge),
    "renewsWithinDays": ("daysUntilRenewal", lambda days, most: 0 <= days <= most),
    "daysUntilRenewal": ("daysUntilRenewal", lambda days, wanted: days in wanted),
}


def fresh_read(context: Context, kind: Kind, record_id: str, stored: Fields | None) -> Effect | None:
    """The effect that reads a record from its live system, if it has one."""
    connection = systems.connection_of(context.tx, context.workspace_id, stored)
    if connection is None or connection.kind not in systems.LIVE:
        return None
    return systems.effect(context, connection, {"kind": kind, "id": record_id})


async def refresh(call: Call) -> Fields:
    request = call.effect.request
    await systems.keep(call, await systems.provider(call.connection).get(call, request["kind"], request["id"]))
    return {}


async def read(call: Call) -> Fields:
    await refresh(call)
    request = call.effect.request
    outputs: Fields = await call.write(
        lambda tx: as_stored(tx, call.services, call.due.workspace_id, request["kind"], request["id"])
    )
    return outputs


def _get(kind: Kind, context: Context, inputs: Fields) -> Effect | Fields:
    tx, record_id = context.tx, identifier(inputs[f"{kind}Id"], f"{kind}Id")
    effect = fresh_read(context, kind, record_id, ledger.stored(tx, context.workspace_id, kind, record_id))
    return effect or as_stored(tx, context.services, context.workspace_id, kind, record_id)


def as_stored(tx: Transaction, services: Services, workspace_id: int, kind: Kind, record_id: str) -> Fields:
    if (record := ledger.get(tx, workspace_id, kind, record_id)) is None:
        raise Fault(f"there is no {kind} '{record_id}'", status=404)
    return _shaped(customer_links.Signer(tx, services, workspace_id), kind, record)


def _get_many(kind: Kind, context: Context, inputs: Fields) -> Fields:
    signer = customer_links.Signer(context.tx, context.services, context.workspace_id)
    given = {name: value for name, value in inputs.items() if value is not None}
    for owner in ("account", "subscription"):
        if f"{owner}Id" in inputs and f"{owner}Id" not in given:
            raise Fault(f"'{owner}Id' is null, which must not pass for the {kind}s of every {owner}")
    tests = [(*_FILTERS[name], value) for name, value in given.items() if name in _FILTERS]
    matching = (
        record
        for record in _candidates(context, kind, given)
        if all(record[field] is not None and test(record[field], value) for field, test, value in tests)
    )
    shape = itemgetter("id") if given.get("idsOnly") else partial(_shaped, signer, kind)
    found = list(map(shape, islice(matching, given.get("limit", MAX_ITEMS + 1))))
    if len(found) > MAX_ITEMS:
        raise Fault(f"more than the limit of {MAX_ITEMS:,} {kind}s match. Narrow the filters, or give a 'limit'")
    return {f"{kind}s": found, "count": len(found)}


def _candidates(context: Context, kind: Kind, given: Fields) -> Iterator[Fields]:
    columns = {"account_id": identifier(given["accountId"], "accountId")} if "accountId" in given else {}
    scan = partial(ledger.scan, context.tx, context.workspace_id, kind, "", **columns)
    if "status" not in given:
        return scan()
    statuses = {given["status"]} if isinstance(given["status"], str) else set(given["status"])
    return merge(*(scan(status=status) for status in statuses), key=itemgetter("id"))


def _shaped(signer: customer_links.Signer, kind: Kind, record: Fields) -> Fields:
    if kind == "invoice":
        record["payUrl"] = signer.pay_url(record)
    return {field.name: record[field.name] for field in SHAPES[kind]}


get_invoice, get_subscription = partial(_get, "invoice"), partial(_get, "subscription")
get_invoices, get_subscriptions = partial(_get_many, "invoice"), partial(_get_many, "subscription")
