"""What the hooks of a kind of record are given, and what they answer.

A kind has `complete(around, fields, changes)`, which fills in what follows from the fields and from the time, and
`view(around, fields)`, which adds what is worked out on reading. A watcher has `changes(around, before, after)`, which
gives `Happening`s, and `deadlines(around, fields)`, which gives `Deadline`s. While a record is being completed,
its `id` is in `changes` only.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any, TypeVar

from msgspec import Struct

from ensue.core.access import Actor
from ensue.core.tables import Record
from ensue.core.workspaces import workspace
from ensue.language.instants import load_zone, parse_local_time, to_datetime
from ensue.language.jsoncodec import loads_stored
from ensue.store.transaction import Transaction

T = TypeVar("T")
Fields = dict[str, Any]

NEVER = 2**62
NEWS_FOR_MS = 3 * 86_400_000


class Happening(Struct):
    name: str
    payload: Fields
    at: int | None = None  # when it happened, as far as the record's own dates say
    key: str | None = None  # of all with this name and key, one is emitted
    alias: str | None = None  # a second key, for where one alone cannot tell a repeat


class Deadline(Struct):
    """Its event is due from `start` until `end`. One without a name only has the record looked at again."""

    start: int
    end: int = NEVER
    name: str | None = None
    key: str = ""
    payload: Fields = {}
    wanted_since: int = 0  # one that began earlier is history
    late_until: int = 0  # how long past its end it holds, for downtime and for a backlog
    alias: str | None = None

    @property
    def happening(self) -> Happening:
        return Happening(self.name or "", self.payload, self.start, self.key, self.alias)


class Surroundings:
    """The customers, places and settings of some records, each read once."""

    def __init__(self, tx: Transaction, actor: Actor, many: Iterable[Mapping[str, Any]]) -> None:
        self.tx, self.actor, self.now = tx, actor, tx.now
        self.is_news: Callable[[int | None], bool] = lambda at: True  # false for a date where history is being loaded
        self._many = list(many)
        self._known: dict[Any, Any] = {}

    def once(self, read: Callable[[Transaction, int], T]) -> T:
        if read not in self._known:
            self._known[read] = read(self.tx, self.actor.workspace_id)
        found: T = self._known[read]
        return found

    def account(self, fields: Mapping[str, Any]) -> Fields:
        return self._party(fields)[1]

    def location(self, fields: Mapping[str, Any]) -> str | None:
        contact, account = self._party(fields)
        return fields.get("locationId") or account.get("location_id") or contact.get("location_id") or None

    def zone(self, fields: Mapping[str, Any]) -> str:
        """The customer's zone, else the location's, else the workspace's."""
        return str(self._party(fields)[0].get("timezone") or self.location_zone(fields))

    def location_zone(self, fields: Mapping[str, Any]) -> str:
        location = self._record("location", self.location(fields))
        return str(location.get("timezone") or self.once(workspace).timezone)

    def instant(self, fields: Mapping[str, Any], *names: str) -> int | None:
        """The first of these dates that the record has."""
        text = next((fields[name] for name in names if fields.get(name)), None)
        return parse_local_time(text, self.zone(fields)) if text else None

    def dated(self, fields: Mapping[str, Any], *names: str, by: Iterable[str] = ()) -> int | None:
        """When something happened. A date that it had happened `by` can show only that it is old."""
        bounds = (self.instant(fields, name) for name in by)
        old = (bound for bound in bounds if bound is not None and bound < self.now - NEWS_FOR_MS)
        said = self.instant(fields, *names)
        return next(old, None) if said is None else said

    def day(self, fields: Mapping[str, Any], instant: int) -> date:
        return to_datetime(instant, load_zone(self.zone(fields))).date()

    def midnight(self, fields: Mapping[str, Any], day: date) -> int:
        return parse_local_time(day.isoformat(), self.zone(fields))

    def _party(self, fields: Mapping[str, Any]) -> tuple[Fields, Fields]:
        if self._many:
            many, self._many = self._many, []
            accounts = self._load("account", (each.get("accountId") for each in many))
            self._load("contact", [a.get("billing_contact_id") for a in accounts] + [f.get("contactId") for f in many])
        account = self._record("account", fields.get("accountId"))
        return self._record("contact", fields.get("contactId") or account.get("billing_contact_id")), account

    def _record(self, kind: str, record_id: str | None) -> Fields:
        if record_id and (kind, record_id) not in self._known:
            self._load(kind, [record_id])
        found: Fields = self._known.get((kind, record_id), {})
        return found

    def _load(self, kind: str, ids: Iterable[str | None]) -> list[Fields]:
        wanted = {record_id for record_id in ids if record_id}
        rows = self.tx.fetch(Record, [(self.actor.workspace_id, kind, record_id) for record_id in wanted])
        found = {row.id: loads_stored(row.data) for row in rows}
        self._known.update(((kind, record_id), found.get(record_id, {})) for record_id in wanted)
        return list(found.values())


def present(fields: Mapping[str, Any], *names: str) -> Fields:
    """For a payload: those of these fields that have a value."""
    return {name: fields[name] for name in names if fields.get(name) is not None}
