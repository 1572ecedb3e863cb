"""What follows from a stored message or call: its events, a lead, and a STOP or START."""

from collections.abc import Iterator

from sqlalchemy import Select, select

from ensue.core import ledger, records, subjects
from ensue.core.access import Actor
from ensue.core.derivation import event_of
from ensue.core.events import emit
from ensue.core.happenings import Fields, Happening, Surroundings
from ensue.core.keyring import Keyring
from ensue.core.tables import Record
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.features.fieldwork import progress
from ensue.features.fieldwork.texting import stops
from ensue.language.jsoncodec import dumps
from ensue.store.transaction import Transaction

_SWEEP_CHUNK = 200


def changes(around: Surroundings, before: Fields | None, after: Fields) -> Iterator[Happening]:
    names = [name for name in _event_names(after) if before is None or name not in _event_names(before)]
    happenings = [progress.happening(around, name, after, "createdAt", key=after["id"]) for name in names]
    if happenings and before and before["status"] != "received" and not around.is_news(happenings[0].at):
        return  # it has been placed only now, too late to answer
    if after.get("isNewCustomer") and not (before and before.get("isNewCustomer")):
        # These go first, or a run that the lead starts would take this very message for a reply.
        emit(around.tx, *(event_of(around, after, happening) for happening in happenings))
        _open_lead(around, after)
    else:
        yield from happenings


def standing(event_name: str, fields: Fields) -> str | None:
    if event_name in _event_names(fields):
        return None
    return fields.get("reason") or f"it is no case of {event_name}"


def _event_names(fields: Fields) -> tuple[str, ...]:
    if fields["status"] != "received":
        return ()
    if "channel" in fields:
        return (f"{fields['channel']}.received",)
    return ("call.received", "call.missed") if fields.get("missed") else ("call.received",)


def _open_lead(around: Surroundings, opener: Fields) -> None:
    kind, source = ("message", "sms") if "channel" in opener else ("call", "call")
    lead = {name: opener.get(name) for name in ("contactId", "locationId", "createdAt")}
    lead |= {"source": source, "description": opener.get("body")}
    ledger.put(around.tx, around.actor, "lead", f"{kind}:{opener['id']}", lead)


def heed_keyword(keyring: Keyring, tx: Transaction, actor: Actor, before: Record | None, after: Record) -> None:
    """A STOP counts from anyone. A START counts only from a verified sender."""
    if after.kind != "message" or (before and before.status == after.status):
        return
    text = records.fields_of(after)
    if text["channel"] != "sms" or text.get("direction") == "outbound" or not text.get("from"):
        return
    is_start = after.status == "start" or stops.is_yes(text.get("body", ""))
    if after.status == "stop" or (is_start and text.get("verified")):
        at = min(Surroundings(tx, actor, ()).instant(text, "createdAt") or after.created_at, after.created_at)
        stops.note(tx, keyring, actor.workspace_id, text["from"], at, stopped=not is_start)


def erase(tx: Transaction, services: Services, contact: Record) -> list[str]:
    """What came from the contact's addresses without being placed. The rest goes with their other records."""
    for address in subjects.addresses_of(tx, contact):
        naming = Record.table.c.data.contains(dumps(address), autoescape=True)
        for record in tx.select(Record, _unplaced(contact.workspace_id).where(naming)):
            if records.fields_of(record).get("from") == address or records.fields_of(record).get("to") == address:
                records.remove(tx, record)
    return []


def sweep(sweep: Sweep) -> str | None:
    """What is nobody's is kept no longer than other history."""
    query = _unplaced(sweep.workspace_id).where(Record.table.c.updated_at < sweep.cutoff)
    old = sweep.tx.select(Record, query.limit(_SWEEP_CHUNK))
    for record in old:
        records.remove(sweep.tx, record)
    return "more" if len(old) == _SWEEP_CHUNK else None


def _unplaced(workspace_id: int) -> Select[tuple[object, ...]]:
    ours = select(Record.table).filter_by(workspace_id=workspace_id, contact_id=None)
    return ours.where(Record.table.c.kind.in_(("message", "call")))
