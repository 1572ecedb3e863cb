"""Storing events: drop repeats, find their subjects, number them, and wake what listens for them."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ensue.core import phones, subjects
from ensue.core.errors import Invalid
from ensue.core.events import NewEvent
from ensue.core.tables import Record
from ensue.engine import splits
from ensue.engine.services import Services
from ensue.engine.work import Intake
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.correlation import event_keys
from ensue.store.ids import next_rank
from ensue.store.tables import Due, Listener, Seen, SignalRow, StoredEvent
from ensue.store.transaction import Transaction


class Received(NamedTuple):
    event: NewEvent
    row: StoredEvent


def accept(tx: Transaction, intakes: Sequence[Intake]) -> list[NewEvent]:
    """Answer each intake, and give the events that have not been seen before."""
    named = {(e.workspace_id, "contact", e.contact_id) for item in intakes for e in item.events if e.contact_id}
    unknown = named - {(record.workspace_id, "contact", record.id) for record in tx.fetch(Record, named)}
    for item in intakes if unknown else ():
        if strangers := [e.contact_id for e in item.events if (e.workspace_id, "contact", e.contact_id) in unknown]:
            item.error = Invalid(f"There is no contact '{strangers[0]}', so nothing was stored. Send an 'email'.")
    accepted = [item for item in intakes if item.error is None]
    keys = sorted({(event.workspace_id, "event " + event.id) for item in accepted for event in item.events})
    unseen = tx.insert_new([Seen(*key, tx.now) for key in keys])
    fresh = []
    for item in accepted:
        item.answer = []
        for event in item.events:
            key = event.workspace_id, "event " + event.id
            item.answer.append(key in unseen)
            if key in unseen:
                unseen.remove(key)
                fresh.append(event)
    return fresh


def store(tx: Transaction, services: Services, events: Sequence[NewEvent]) -> tuple[list[Received], bool]:
    """Store events in the order given. Also says whether any listener was woken."""
    if not events:
        return [], False
    for event in events:
        if event.only and (location_id := services.registry.by_id(event.workspace_id, event.only[0]).location_id):
            _bring_to(tx, event, location_id)
    rows = _with_subjects(tx, events)
    keys = [keys_of(services, row, event) for event, row in zip(events, rows, strict=True)]
    # The number and the time are drawn under the keys' locks, so that under any one key they follow commit order.
    tx.lock(set().union(*keys))
    tx.now = services.clock.now()
    for row, seq in zip(rows, tx.numbers(len(rows)), strict=True):
        row.seq, row.received_at = seq, tx.now
    tx.insert(rows)
    signals = [
        SignalRow(row.workspace_id, k, row.seq, tx.now) for row, own in zip(rows, keys, strict=True) for k in own
    ]
    tx.insert(signals)
    splits.convert(tx, (row for row, own in zip(rows, keys, strict=True) if own))
    return list(map(Received, events, rows)), _wake_listeners(tx, signals)


def keys_of(services: Services, row: StoredEvent, event: NewEvent) -> set[str]:
    """An event that is for one trigger only is heard by no wait."""
    shapes = () if event.only else services.registry.shapes(row.workspace_id, row.name)
    keys = event_keys(row.name, row.contact_id, row.account_id, event.payload, shapes) if shapes else set()
    return keys.union(event.keys)


def as_sent(row: StoredEvent) -> NewEvent:
    route = loads_stored(row.route or "{}")
    about = {
        "contact_id": row.contact_id,
        "account_id": row.account_id,
        "cause": row.cause,
        "location_id": row.location_id,
    }
    only, keys = tuple(route["only"]) if route.get("only") else None, route.get("keys", [])
    event = NewEvent(
        row.workspace_id, row.name, row.id, loads_stored(row.payload), depth=row.depth, only=only, keys=keys
    )
    return replace(event, **about)


def _bring_to(tx: Transaction, event: NewEvent, location_id: str) -> None:
    """What is delivered to a location's automation is that location's. It is kept, but with no subject of another."""
    event.location_id, workspace_id, handle = location_id, event.workspace_id, event.email or event.phone
    with tx.within(None):
        account = tx.get(Record, workspace_id, "account", event.account_id) if event.account_id else None
        contact = tx.get(Record, workspace_id, "contact", event.contact_id) if event.contact_id else None
        contact = contact or (subjects.find_contact(tx, workspace_id, handle) if handle else None)
    if account is None or account.location_id != location_id:
        event.account_id = None
    if contact and contact.location_id != location_id:
        event.contact_id = event.email = event.phone = None


def _with_subjects(tx: Transaction, events: Sequence[NewEvent]) -> list[StoredEvent]:
    wanted = {}
    for event in reversed(events):
        event.phone = event.phone and phones.in_workspace(tx, event.workspace_id, event.phone)
        if not event.contact_id and (handle := event.email or event.phone):
            fields = {"email": event.email, "phone": event.phone, "account_id": event.account_id}
            fields["location_id"] = event.location_id
            wanted[event.workspace_id, handle] = {name: value for name, value in fields.items() if value}
    contacts = subjects.ensure_contacts(tx, wanted) if wanted else {}
    named = {(e.workspace_id, "account", e.account_id) for e in events if e.account_id}
    named |= {(e.workspace_id, "contact", e.contact_id) for e in events if e.contact_id}
    known = {(r.workspace_id, r.kind, r.id): r for r in [*tx.fetch(Record, named), *contacts.values()]}
    rows = []
    for event in events:
        workspace_id, contact_id = event.workspace_id, event.contact_id
        if not contact_id and (handle := event.email or event.phone):
            contact_id = contacts[workspace_id, handle].id
        account = known.get((workspace_id, "account", event.account_id or ""))
        contact = known.get((workspace_id, "contact", contact_id or ""))
        location_id = (account.location_id if account else None) or (contact.location_id if contact else None)
        about = contact_id, event.account_id, event.location_id or location_id, event.cause, event.depth
        route = dumps({"only": event.only, "keys": event.keys}) if event.only or event.keys else None
        rows.append(StoredEvent(workspace_id, 0, event.id, event.name, 0, *about, route, dumps(event.payload)))
    return rows


def _wake_listeners(tx: Transaction, signals: Sequence[SignalRow]) -> bool:
    latest = {(signal.workspace_id, signal.key): signal.seq for signal in signals}
    listeners = sorted(tx.fetch(Listener, latest), key=lambda row: (latest[row.workspace_id, row.key], row.listener))
    wake_ups = {
        (row.workspace_id, row.listener): Due(
            row.workspace_id,
            f"{row.listener}!{latest[row.workspace_id, row.key]}",
            row.root_id,
            row.lane,
            "asleep",
            tx.now,
            next_rank(),
        )
        for row in listeners
    }
    tx.insert(list(wake_ups.values()))
    return bool(wake_ups)
