"""A page of upcoming effects, in order of time, for a bounded amount of work."""

from collections.abc import Iterator
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag
from msgspec import Struct

from ensue.automations import listing, newest_runs
from ensue.automations.filters import Filters
from ensue.automations.kinds import Kind
from ensue.automations.upcoming import scan, schedules
from ensue.automations.upcoming.agenda import Agenda, Slot, agenda_of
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
from ensue.machine.state import LIVE
from ensue.store.holds import NEVER
from ensue.store.ids import new_id
from ensue.store.paging import BadCursor, Paging
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

_MOST_ROWS = 5000
_MOST_RUNS = 200
_MOST_MOVES = 10_000


class Unfollowed(Struct):
    run_id: str
    reason: str


class Upcoming(Struct):
    data: list[Entry]
    next: str | None
    until: str
    cut_short: bool  # its allowance of work ran out before the page was full
    unfollowed: list[Unfollowed]  # runs that may do more than is listed
    schedules: list[Scheduled]  # on the first page


class _Cursor(Struct, array_like=True):
    walk: str
    now: int
    is_by_owner: bool  # or else by time
    last: Slot | None = None  # of those listed
    unfollowed: int = 0  # how many have been named


def upcoming(
    tx: Transaction, actor: Actor, services: Services, paging: Paging, filters: Filters, kind: Kind | None, days: int
) -> Upcoming:
    columns = filters.columns(tx, actor)
    purpose = f"upcoming {actor.workspace_id} {sorted(columns.items())} {kind} {days}"
    cursor = _open(services, paging.cursor, purpose) if paging.cursor else _begin(tx, columns)
    until, agenda = cursor.now + days * DAY_MS, agenda_of(cursor.walk, actor.name)
    search = _Search(tx, Sight(tx, services, actor.workspace_id, cursor.now), cursor, columns, kind, until)
    with agenda.lock:
        search.go_on(agenda, paging.limit)
        taken = search.take(agenda.settled(cursor.last, paging.limit))
        has_more = agenda.position is not None or bool(agenda.settled(cursor.last, 1))
        unfollowed = [Unfollowed(*each) for each in agenda.unfollowed[cursor.unfollowed :]]
    cursor.unfollowed += len(unfollowed)
    is_first = paging.cursor is None and not (filters.contact or filters.account)
    return Upcoming(
        _views(tx, actor, taken),
        _seal(services, cursor, purpose) if has_more else None,
        format_instant(until),
        has_more and len(taken) < paging.limit,
        unfollowed,
        schedules.coming(tx, search.sight, columns.get("automation_id"), kind, until) if is_first else [],
    )


class _Search:
    def __init__(
        self, tx: Transaction, sight: Sight, cursor: _Cursor, columns: dict[str, Any], kind: Kind | None, until: int
    ) -> None:
        self.sight = sight
        self._tx, self._cursor, self._columns, self._kind, self._until = tx, cursor, columns, kind, until
        self._found: dict[str, dict[str, Foreseen]] = {}  # by run, then by entry

    def go_on(self, agenda: Agenda, wanted: int) -> None:
        if agenda.position is None:
            return
        loaded: dict[str, Stored] = {}
        for number, stop in enumerate(self._stops(agenda.position)):
            agenda.reached = stop.at
            if number >= _MOST_ROWS or self._is_spent(len(loaded)) or agenda.has_settled(self._cursor.last, wanted):
                return
            if stop.root and stop.root.id not in agenda.runs and self._is_wanted(stop.root):
                stored = loaded[stop.root.id] = loaded.get(stop.root.id) or self.sight.load(stop.root)
                if self._cursor.is_by_owner or scan.first_position(stored, self._until) == stop.position:
                    lost = self._look_ahead(stored)
                    agenda.add(stop, stop.root.id, self._found[stop.root.id].values(), lost)
            agenda.position = stop.position
        agenda.position, agenda.reached = None, NEVER

    def take(self, slots: list[Slot]) -> list[Foreseen]:
        """Runs that an earlier page met are worked out again, so what has gone since is left out."""
        taken, known, self.sight.moves = [], len(self._found), 0
        for slot in slots:
            if slot.root_id not in self._found:
                if self._is_spent(len(self._found) - known):
                    break
                self._found[slot.root_id] = {}
                if row := self._tx.get(RunRow, self.sight.workspace_id, slot.root_id):
                    self._look_ahead(self.sight.load(row))
            if effect := self._found[slot.root_id].get(slot.entry_id):
                taken.append(effect)
            self._cursor.last = slot
        return taken

    def _is_spent(self, runs: int) -> bool:
        return runs >= _MOST_RUNS or self.sight.moves >= _MOST_MOVES

    def _stops(self, after: scan.Position) -> Iterator[scan.Stop]:
        if self._cursor.is_by_owner:
            return scan.by_owner(self._tx, self._columns, after)
        return scan.by_time(self._tx, self.sight.workspace_id, self._cursor.now, self._until, after)

    def _is_wanted(self, row: RunRow) -> bool:
        if any(value is not None and getattr(row, name) != value for name, value in self._columns.items()):
            return False
        steps, test = self.sight.plan(row).steps.values(), decode_run(row.state).test
        may_act = (
            isinstance(s, Call) or s.on_error.subroutine or (isinstance(s, ActionStep) and s.action.tags) for s in steps
        )
        return any(may_act) and (test is None or test.real)

    def _look_ahead(self, stored: Stored) -> str | None:
        ahead = foresee(self.sight, stored, self._until)
        wanted = (each for each in ahead.found if self._kind is None or each.kind in (self._kind, None))
        self._found[stored.row.id] = {each.id: each for each in wanted}
        return ahead.lost


def _begin(tx: Transaction, columns: dict[str, Any]) -> _Cursor:
    """Where one page can look at all of an automation's live runs, they are not searched for among the others'."""
    is_by_owner = bool(columns.get("contact_id") or columns["account_id"])
    if not is_by_owner and (automation_id := columns.get("automation_id")):
        is_by_owner = len(newest_runs.ids(tx, columns["workspace_id"], automation_id, LIVE, _MOST_RUNS)) < _MOST_RUNS
    return _Cursor(new_id("walk"), tx.now, is_by_owner)


def _seal(services: Services, cursor: _Cursor, purpose: str) -> str:
    """A place in the scan names a host or a hold, which the caller may not be shown."""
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
