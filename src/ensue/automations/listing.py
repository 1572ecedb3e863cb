"""Reading automations and their versions."""

from typing import Any, Literal

from msgspec import Struct

from ensue.automations import lifecycle
from ensue.core.access import Actor
from ensue.definition.diff import Change, diff
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.tables import Automation, Version
from ensue.store.transaction import Transaction

AutomationStatus = Literal["draft", "active", "archived"]


class AutomationView(Struct):
    id: str
    name: str
    status: str
    on: bool
    version: int | None
    events: list[str]
    created_at: str
    updated_at: str
    location_id: str | None

    @classmethod
    def of(cls, row: Automation) -> "AutomationView":
        times = format_instant(row.created_at), format_instant(row.updated_at)
        events = loads_stored(row.event_names)
        return cls(row.id, row.name, row.status, row.is_on, row.version, events, *times, row.location_id)


class VersionView(Struct):
    number: int
    status: str
    description: str | None
    created_at: str
    created_by: str
    document: dict[str, Any]

    @classmethod
    def of(cls, row: Version) -> "VersionView":
        created = format_instant(row.created_at), row.created_by
        return cls(row.number, row.status, row.description, *created, loads_stored(row.document))


def automations(tx: Transaction, actor: Actor, paging: Paging, status: AutomationStatus | None) -> Page[AutomationView]:
    rows = page(tx, Automation, ("name",), paging, ascending=True, workspace_id=actor.workspace_id, status=status)
    return rows.map(AutomationView.of)


def versions(tx: Transaction, actor: Actor, name: str, paging: Paging) -> Page[VersionView]:
    automation = lifecycle.find(tx, actor, name)
    rows = page(tx, Version, ("number",), paging, workspace_id=actor.workspace_id, automation_id=automation.id)
    return rows.map(VersionView.of)


def version(tx: Transaction, actor: Actor, name: str, number: int) -> VersionView:
    return VersionView.of(lifecycle.find_version(tx, lifecycle.find(tx, actor, name), number))


def compare(tx: Transaction, actor: Actor, name: str, before: int, after: int | None) -> Page[Change]:
    automation = lifecycle.find(tx, actor, name)
    documents = (loads_stored(lifecycle.find_version(tx, automation, number).document) for number in (before, after))
    return Page(diff(*documents), None)


def names(tx: Transaction, actor: Actor, automation_ids: set[str]) -> dict[str, str]:
    """Also of the workspace's own automations, whose runs and decisions a location sees."""
    with tx.within(None):
        return {row.id: row.name for row in tx.fetch(Automation, [(actor.workspace_id, key) for key in automation_ids])}


def withheld(tx: Transaction, actor: Actor, automation_ids: set[str]) -> set[str]:
    """Those outside the scope. What they read may be any location's, so only what became of it is shown."""
    if tx.scope is None:
        return set()
    return automation_ids - {row.id for row in tx.fetch(Automation, [(actor.workspace_id, k) for k in automation_ids])}
