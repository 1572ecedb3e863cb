"""Telling which records of a page are new or changed, and emitting an event for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ensue.catalog.fields import describe
from ensue.core.errors import Refused
from ensue.core.events import NewEvent, check_size, emit
from ensue.core.keyring import Keyring
from ensue.features.inbound.deliveries import delivery, id_at
from ensue.features.inbound.tables import Poll, PolledRecord
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.transaction import Transaction

_SKIPS_KEPT = 20
_in_key_order = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


@dataclass(slots=True)
class Sighting:
    row: PolledRecord
    event: NewEvent | str  # or why it can have none


@dataclass(slots=True)
class Sightings:
    by_id: dict[str, Sighting] = field(default_factory=dict)  # of two records with one id, the later stands
    problems: list[str] = field(default_factory=list)


def examine(keyring: Keyring, poll: Poll, settings: Mapping[str, Any], records: list[Any], page: int) -> Sightings:
    """The work that needs no transaction."""
    found, only = Sightings(), (poll.automation_id, poll.trigger_key)
    for number, record in enumerate(records, 1):
        if (record_id := id_at(record, settings["id"])) is None:
            found.problems.append(f"Record {number} of page {page} has no id at '{settings['id']}'.")
            continue
        key, content = keyring.digest(poll.id, record_id), keyring.digest(poll.id, _in_key_order(record).decode())
        event: NewEvent | str
        try:
            check_size(record)
            event = delivery(poll.workspace_id, only, poll.kind, record, email_path=settings.get("email"))
        except Refused as error:
            event = f"Record {describe(record_id)}: {error}"
        found.by_id[key] = Sighting(PolledRecord(poll.workspace_id, poll.id, key, content), event)
    return found


def take(tx: Transaction, poll: Poll, sightings: Sightings, *, changes: bool) -> int:
    """Remember the records and emit their events, together. Gives the number of events."""
    keys = [(poll.workspace_id, poll.id, key) for key in sightings.by_id]
    before = {row.record: row.content for row in tx.fetch(PolledRecord, keys)}
    rows, problems, emitted = [], list(sightings.problems), 0
    for key, sighting in sightings.by_id.items():
        if before.get(key) == sighting.row.content:
            continue
        if poll.has_baseline and (changes or key not in before):
            if isinstance(sighting.event, str):
                problems.append(sighting.event)
                continue  # it stays unseen, so it runs once it is put right
            emit(tx, sighting.event)
            emitted += 1
        rows.append(sighting.row)
    tx.upsert(rows)
    latest = [{"at": format_instant(tx.now), "reason": reason} for reason in problems[:_SKIPS_KEPT]]
    earlier = [entry for entry in loads_stored(poll.skipped) if entry["reason"] not in problems]
    poll.skipped = dumps([*latest, *earlier][:_SKIPS_KEPT])
    return emitted
