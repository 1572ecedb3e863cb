"""`lookup_get`, `lookup_set`, `lookup_increment` and `lookup_delete`."""

from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.core import subjects
from ensue.core.identifiers import identifier
from ensue.engine.context import Context
from ensue.features.data import lookups
from ensue.features.data.lookups import Address
from ensue.features.data.tables import LookupEntry
from ensue.language.durations import parse_duration
from ensue.language.expr.numbers import read_numeral


def get(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    entry = lookups.find(context.tx, _address(context, inputs))
    if entry is None:
        return {"found": False, "value": inputs.get("default"), "concealed": False}
    return {"found": True, **_outputs(context, entry)}


def put(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    tx, address, expires_at = context.tx, _address(context, inputs), _expiry(context, inputs)
    is_encrypted = bool(inputs.get("encrypted"))
    entry = lookups.new_entry(tx, context.services.keyring, address, inputs.get("value"), expires_at, is_encrypted)
    return {"created": lookups.put(tx, entry, if_absent=bool(inputs.get("if_absent")))}


def increment(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    by = inputs.get("by")
    if (by := read_numeral(by) if isinstance(by, str) else by) is None:
        raise Fault("'by' must be a number")
    address, expires_at = _address(context, inputs), _expiry(context, inputs)
    return _outputs(context, lookups.increment(context.tx, context.services.keyring, address, by, expires_at))


def delete(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    return {"deleted": lookups.remove(context.tx, _address(context, inputs)) is not None}


def _outputs(context: Context, entry: LookupEntry) -> dict[str, Any]:
    is_concealed = bool(entry.is_encrypted)  # SQLite gives 1, and the engine asks for True
    return {"value": lookups.value_of(context.services.keyring, entry), "concealed": is_concealed}


def _address(context: Context, inputs: dict[str, Any]) -> Address:
    run, scope = context.run, inputs.get("scope") or "automation"
    owners = {"automation": run.automation_id, "contact": run.contact_id, "account": run.account_id, "workspace": ""}
    if (owner := owners[scope]) is None:
        raise Fault(f"the scope is '{scope}', but this run has no {scope}")
    table, key = identifier(inputs["table"], "table"), identifier(inputs.get("key"), "key")
    return Address(run.workspace_id, table, scope, owner, key)


def _expiry(context: Context, inputs: dict[str, Any]) -> int | None:
    if inputs.get("expires_in") is None:
        return None
    run, duration = context.run, parse_duration(inputs["expires_in"])
    zone = subjects.zone(context.tx, run.workspace_id, run.contact_id, run.location_id)
    return duration.after(context.tx.now, zone)
