"""Made-up values that suit their fields, for previews and test runs."""

from decimal import Decimal
from typing import Any

from ensue.catalog.declarations import Catalog
from ensue.catalog.fields import Field
from ensue.core import record_views
from ensue.core.access import Actor
from ensue.store.paging import Paging
from ensue.store.transaction import Transaction

_BY_NAME: dict[str, Any] = {
    "currency": "USD",
    "first_name": "Alex",
    "last_name": "Rivera",
    "name": "Alder Dental",
    "phone": "+14155550134",
    "timezone": "UTC",
    "failureReason": "insufficient_funds",
    "cardExpiryYear": 2030,
    **dict.fromkeys(("email", "to", "from"), "alex@example.com"),
}
_BY_TYPE: dict[str, Any] = {
    "integer": 3,
    "number": 80,
    "decimal": Decimal("120.50"),
    "boolean": True,
    "duration": "3 days",
    "object": {},
    "array": [],
}


def example(field: Field) -> Any:
    name = field.name
    if field.choices:
        return field.choices[0]
    if name in _BY_NAME and field.problem(_BY_NAME[name]) is None:
        return _BY_NAME[name]
    if field.type in _BY_TYPE:
        return _BY_TYPE[field.type]
    if name.endswith(("At", "Date", "End", "Start", "until")):
        return "2030-03-01T09:00:00Z"
    if name.casefold().endswith("url"):
        return "https://example.com/sample"
    return f"sample_{name[:-2]}" if name.endswith(("Id", "ID")) else "sample"


def with_stored_ids(tx: Transaction, actor: Actor, catalog: Catalog, payload: dict[str, Any]) -> dict[str, Any]:
    """A run waits for a record that is not stored, so ids name stored ones where there are any.

    The first record that is found also gives the ids that it links to, so that they belong together.
    """
    ids = {name.casefold(): name for name in payload if name.endswith(("Id", "ID"))}
    kinds = {f"{kind.replace('_', '')}id": kind for kind in (*catalog.records, "account", "contact")}
    found: dict[str, Any] = {}
    for folded in sorted(ids, key=lambda name: name in ("accountid", "contactid")):
        if folded in kinds and folded not in found:
            for record in record_views.many(tx, actor, kinds[folded], Paging(1)).data:
                linked = {name.replace("_", "").casefold(): value for name, value in record.items() if value}
                found = linked | {folded: record["id"]} | found
    return payload | {name: found[folded] for folded, name in ids.items() if folded in found}
