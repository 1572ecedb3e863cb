"""A page of upcoming effects, for a bounded amount of work.

A run does nothing before its first due row, so once the scan has passed an instant, all effects up to it are known.
Runs with later effects are carried in the cursor. When too many are, those effects are listed early instead.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag
from msgspec import Struct

from ensue.automations import listing
from ensue.automations.filters import Filters
from ensue.automations.kinds import Kind
from ensue.automations.upcoming import scan, schedules
from ensue.automations.upcoming.entries import Entry
from ensue.automations.upcoming.foresight import foresee
from ensue.automations.upcoming.schedules import Scheduled
from ensue.automations.upcoming.sight import Sight, Stored
from ensue.automations.upcoming.trail import Foreseen
from ensue.core.access import Actor
from ensue.definition.plan import ActionStep, Call
from ensue.engine.history import decode_run
from ensue.engine.services import Services
from ensue.language.durations import DAY_MS
from ensue.language.instants import format_instant
from ensue.store.holds import NEVER
from ensue.store.paging import BadCursor, Paging
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

_MOST_ROWS = 5000
_MOST_RUNS = 200
_MOST_MOVES = 10_000
_MOST_CARRIED = 80
_FEWEST_ENTRIES = 10


class Unfollowed(Struct):
    run_id: str
    reason: str


class Upcoming(Struct):
    data: list[Entry]
    next: str | None
    until: str
    cut_short: bool  # its allowance of work ran out before the page was full
    in_order: bool  # no later page has an earlier entry
    unfollowed: list[Unfollowed]  # runs that may do more than is listed
    schedules: list[Scheduled]  # on the first page


class _Carried(Struct, array_like=True):
    floor: int  # when the scan met it
    listed_to: int = 0  # its entries are listed up to this time,
    listed_then: int = 0  # and so many of those at that time


class _Cursor(Struct, array_like=True):
    now: int
    position: list[Any] | None  # None once the scan is over
    reached: int
    carried: dict[str, _Carried]


def upcoming(
    tx: Transaction, actor: Actor, services: Services, paging: Paging, filters: Filters, kind: Kind | None, days: int
) -> Upcoming:
    columns = filters.columns(tx, actor)
    purpose = f"upcoming {actor.workspace_id} {sorted(columns.items())} {kind} {days}"
    cursor = _open(services, paging.cursor, purpose) if paging.cursor else _Cursor(tx.now, [], 0, {})
    until = cursor.now + days * DAY_MS
    search = _Search(tx, Sight(tx, services, actor.workspace_id, cursor.now), cursor, columns, kind, until)
    search.go_on(paging.limit)
    taken, in_order = search.take(paging.limit)
    has_more = cursor.position is not None or bool(cursor.carried)
    is_first = paging.cursor is None and not (filters.contact or filters.account)
    return Upcoming(
        _views(tx, actor, taken),
        _seal(services, cursor, purpose) if has_more else None,
        format_instant(until),
        has_more and len(taken) < paging.limit,
        in_order,
        search.unfollowed,
        schedules.coming(tx, search.sight, columns.get("automation_id"), kind, until) if is_first else [],
    )


class _Search:
    def __init__(
        self, tx: Transaction, sight: Sight, cursor: _Cursor, columns: dict[str, Any], kind: Kind | None, until: int
    ) -> None:
        self.sight, self.unfollowed = sight, list[Unfollowed]()
        self._tx, self._cursor, self._columns, self._kind, self._until = tx, cursor, columns, kind, until
        self._is_by_subject = bool(columns.get("contact_id") or columns["account_id"])
        self._pool: list[tuple[int, str, Foreseen]] = []
        self._stored: dict[str, Stored] = {}
        self._is_full = False
        for row in tx.fetch(RunRow, [(sight.workspace_id, run_id) for run_id in cursor.carried]):
            self._look_ahead(sight.load(row), cursor.carried[row.id])
        self._forget_listed()
        sight.moves = 0

    def go_on(self, wanted: int) -> None:
        cursor = self._cursor
        if cursor.position is None:
            return
        for number, stop in enumerate(self._stops(tuple(cursor.position))):
            cursor.reached, self._is_full = stop.at, len(cursor.carried) >= _MOST_CARRIED
            is_spent = number >= _MOST_ROWS or len(self._stored) >= _MOST_RUNS or self.sight.moves >= _MOST_MOVES
            if is_spent or self._is_full or sum(at <= stop.at for at, _, _ in self._pool) >= wanted:
                return
            cursor.position = list(stop.position)
            if stop.root and stop.root.id not in cursor.carried and self._is_wanted(stop.root):
                stored = self._stored[stop.root.id] = self._stored.get(stop.root.id) or self.sight.load(stop.root)
                is_first = self._is_by_subject or scan.first_position(stored, self._until) == stop.position
                if is_first and (lost := self._look_ahead(stored, _Carried(stop.at))):
                    self.unfollowed.append(Unfollowed(stop.root.id, lost))
        cursor.position, cursor.reached = None, NEVER

    def take(self, limit: int) -> tuple[list[Foreseen], bool]:
        self._pool.sort(key=lambda each: each[:2])
        count = sum(at <= self._cursor.reached for at, _, _ in self._pool[:limit])
        in_order = not self._is_full or count >= min(limit, _FEWEST_ENTRIES)
        count = count if in_order else limit
        taken, self._pool = self._pool[:count], self._pool[count:]
        for at, root_id, _ in taken:
            carried = self._cursor.carried[root_id]
            carried.listed_to, carried.listed_then = at, carried.listed_then * (carried.listed_to == at) + 1
        self._forget_listed()
        return [each for _, _, each in taken], in_order

    def _stops(self, after: scan.Position) -> Iterator[scan.Stop]:
        if self._is_by_subject:
            return scan.by_subject(self._tx, self._columns, after)
        return scan.by_time(self._tx, self.sight.workspace_id, self._cursor.now, self._until, after)

    def _is_wanted(self, row: RunRow) -> bool:
        if any(value is not None and getattr(row, name) != value for name, value in self._columns.items()):
            return False
        steps, test = self.sight.plan(row).steps.values(), decode_run(row.state).test
        may_act = (
            isinstance(s, Call) or s.on_error.subroutine or (isinstance(s, ActionStep) and s.action.tags) for s in steps
        )
        return any(may_act) and (test is None or test.real)

    def _look_ahead(self, stored: Stored, carried: _Carried) -> str | None:
        ahead = foresee(self.sight, stored, self._until)
        wanted = (each for each in ahead.found if self._kind is None or each.kind in (self._kind, None))
        timed = sorted(((max(each.at, carried.floor), each) for each in wanted), key=lambda each: each[0])
        then = [each for each in timed if each[0] == carried.listed_to][carried.listed_then :]
        if left := then + [each for each in timed if each[0] > carried.listed_to]:
            self._pool += ((at, stored.row.id, each) for at, each in left)
            self._cursor.carried[stored.row.id] = carried
        return ahead.lost

    def _forget_listed(self) -> None:
        left = {root_id for _, root_id, _ in self._pool}
        self._cursor.carried = {key: value for key, value in self._cursor.carried.items() if key in left}


def _seal(services: Services, cursor: _Cursor, purpose: str) -> str:
    """The scan's position may be a row that the caller cannot see."""
    return services.keyring.seal(msgspec.json.encode(cursor).decode(), purpose).replace("+", "-")


def _open(services: Services, text: str, purpose: str) -> _Cursor:
    try:
        return msgspec.json.decode(services.keyring.open(text.replace("-", "+"), purpose), type=_Cursor)
    except (ValueError, InvalidTag):
        raise BadCursor("'cursor' must be the 'next' of an earlier page of the same list.") from None


def _views(tx: Transaction, actor: Actor, found: list[Foreseen]) -> list[Entry]:
    withheld = listing.withheld(tx, actor, {each.row.automation_id for each in found})
    entries = []
    for each in found:
        row, (plan, (step, _)) = each.row, each.route[-1]
        is_held = each.state == "held" or any(passed.what == "hold" for passed in each.before)
        at = None if is_held else format_instant(each.at)
        needs, shown = each.needs, each.details
        if row.automation_id in withheld:
            needs, shown = ["something that is shown only to the whole workspace"] if needs else [], {}
        about = plan.name, row.id, step, row.contact_id, row.account_id
        is_certain = not needs and each.state != "skipped"
        entries.append(Entry(each.id, at, each.kind, each.state, is_certain, needs, *about, **shown))
    return entries
