"""The audit log: who did what to which ids. An entry holds no values, so erasure has nothing to find in it."""

import re
from collections.abc import Mapping

from msgspec import Struct
from sqlalchemy import ColumnElement, func, or_

from ensue.core.access import Actor
from ensue.core.identity_tables import AuditEntry
from ensue.core.keyring import Keyring
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

# An email address or a phone number, wherever it stands. Bare digits may be either a number or an id.
_PERSONAL = re.compile(r"@|%40|\+[\s(]*\d|^[\d\s().-]{7,}$")
_LONGEST_TARGET = 255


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
    tx.insert([entry(tx.now, actor, operation, targets)])


def masked(keyring: Keyring, workspace_id: int, value: str, *, always: bool = False) -> str:
    """What could name a person becomes a keyed hash, which only someone who has the value can search for."""
    if always or _PERSONAL.search(value):
        return "hidden:" + keyring.digest("audit", f"{workspace_id} {value.strip().lower()}")
    return value[:_LONGEST_TARGET]


def listed(tx: Transaction, actor: Actor, keyring: Keyring, paging: Paging, wanted: AuditFilters) -> Page[AuditView]:
    column = AuditEntry.table.c
    conditions: list[ColumnElement[bool]] = []
    if wanted.actor is not None:
        conditions.append(or_(column.actor_id == wanted.actor, column.actor_name == wanted.actor))
    if wanted.target is not None:
        forms = (wanted.target, masked(keyring, actor.workspace_id, wanted.target, always=True))
        # Unlike LIKE, `replace` heeds case on both databases.
        conditions.append(or_(*(func.replace(column.targets, f":{dumps(f)}", "") != column.targets for f in forms)))
    if wanted.since is not None:
        conditions.append(column.at >= wanted.since)
    if wanted.until is not None:
        conditions.append(column.at < wanted.until)
    ours = {"workspace_id": actor.workspace_id, "operation": wanted.operation}
    return page(tx, AuditEntry, ("at", "id"), paging, *conditions, ascending=False, **ours).map(_view)


def _view(row: AuditEntry) -> AuditView:
    at, targets = format_instant(row.at), loads_stored(row.targets)
    return AuditView(row.id, at, row.actor_id, row.actor_name, row.via, row.operation, targets)
