"""The audit log: who did what to which ids. An entry holds no values, so erasure has nothing to find in it."""

import re
from collections.abc import Mapping
from operator import ge, lt

from msgspec import Struct
from sqlalchemy import ColumnElement, and_, or_, select

from ensue.core.access import Actor
from ensue.core.identity_tables import AuditEntry, AuditTarget
from ensue.core.keyring import Keyring
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, each_of, page
from ensue.store.schema import Row
from ensue.store.transaction import Transaction

# An email address or a phone number, wherever it stands. Bare digits may be either a number or an id.
_PERSONAL = re.compile(r"@|%40|\+[\s(]*\d|^[\d\s().-]{7,}$")
_LONGEST_TARGET = 255
_ORDER = "at", "id"


class AuditFilters(Struct):
    actor: str | None = None
    operation: str | None = None
    target: str | None = None
    since: int | None = None
    until: int | None = None


class AuditView(Struct):
    id: str
    at: str
    actor_id: str
    actor: str
    via: str | None
    operation: str
    targets: dict[str, str]


def entry(at: int, actor: Actor, operation: str, targets: Mapping[str, str], via: str | None = None) -> AuditEntry:
    label = actor.label or actor.name
    return AuditEntry(actor.workspace_id, new_id("audit"), at, actor.name, label, via, operation, dumps(dict(targets)))


def record(tx: Transaction, actor: Actor, operation: str, /, **targets: str) -> None:
    """For what no guarded route does, such as a sign-in. The targets must be Ensue's own ids."""
    store(tx, entry(tx.now, actor, operation, targets))


def store(tx: Transaction, row: AuditEntry) -> None:
    """An entry whose id is stored already adds nothing."""
    if tx.insert_new([row]):
        targets = set(loads_stored(row.targets).values())
        tx.insert([AuditTarget(row.workspace_id, target, row.at, row.id) for target in targets])


def masked(keyring: Keyring, workspace_id: int, value: str, *, always: bool = False) -> str:
    """What could name a person becomes a keyed hash, which only someone who has the value can search for."""
    if always or _PERSONAL.search(value):
        return "hidden:" + keyring.digest("audit", f"{workspace_id} {value.strip().lower()}")
    return value[:_LONGEST_TARGET]


def listed(tx: Transaction, actor: Actor, keyring: Keyring, paging: Paging, wanted: AuditFilters) -> Page[AuditView]:
    entry, workspace_id = AuditEntry.table.c, actor.workspace_id
    actors = [] if wanted.actor is None else [entry.actor_id == wanted.actor, entry.actor_name == wanted.actor]
    within = [] if wanted.operation is None else [entry.operation == wanted.operation]
    if wanted.target is None:
        within += _period(AuditEntry, wanted)
        return page(tx, AuditEntry, _ORDER, paging, *within, any_of=actors, workspace_id=workspace_id).map(_view)
    if within := within + ([or_(*actors)] if actors else []):
        its_entry = select(and_(*within)).where(entry.workspace_id == workspace_id, entry.id == AuditTarget.table.c.id)
        within = [its_entry.scalar_subquery()]
    within += _period(AuditTarget, wanted)
    forms = each_of(AuditTarget, "target", (wanted.target, masked(keyring, workspace_id, wanted.target, always=True)))
    found = page(tx, AuditTarget, _ORDER, paging, *within, any_of=forms, workspace_id=workspace_id)
    entries = {row.id: row for row in tx.fetch(AuditEntry, [(workspace_id, each.id) for each in found.data])}
    return found.map(lambda each: _view(entries[each.id]))


def _period(row_type: type[Row], wanted: AuditFilters) -> list[ColumnElement[bool]]:
    at = row_type.table.c.at
    return [compare(at, bound) for compare, bound in ((ge, wanted.since), (lt, wanted.until)) if bound is not None]


def _view(row: AuditEntry) -> AuditView:
    at, targets = format_instant(row.at), loads_stored(row.targets)
    return AuditView(row.id, at, row.actor_id, row.actor_name, row.via, row.operation, targets)
