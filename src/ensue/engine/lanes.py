"""Which due work goes next: timers in order of time, and ready work round-robin across lanes, into free capacity."""

from bisect import bisect_right
from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import ColumnElement, ScalarSelect, bindparam, exists, func, literal_column, select

from ensue.engine.services import Services
from ensue.engine.work import Admit, Fire
from ensue.engine.workset import Workset
from ensue.store.tables import Due
from ensue.store.transaction import Transaction

# A lane's target says what caps it: "host:…", "connection:…", these two, or nothing for timers.
ISOLATED = "isolated"
RUNS = "runs:"
KEPT = "kept"  # the step of a place in the line, where a kept delivery has it

_TIMERS_PER_TRANSACTION = 500
_SORTED_PER_TRANSACTION = 10_000

_due = Due.table.c


def in_state(state: str) -> ColumnElement[bool]:
    """As a literal, because a partial index is not used for a bound parameter."""
    return _due.state == literal_column(f"'{state}'")


def least(column: ColumnElement[Any], *where: ColumnElement[bool]) -> ScalarSelect[Any]:
    """One index seek. For `min`, PostgreSQL keeps the full scan that it planned while the table was empty."""
    return select(column).where(*where).order_by(column).limit(literal_column("1")).scalar_subquery()


def _ready_lanes() -> Any:
    """One index seek for each lane, however long the lanes are."""
    lanes = select(least(_due.lane, in_state("ready")).label("lane")).cte("lanes", recursive=True)
    following = least(_due.lane, in_state("ready"), _due.lane > lanes.c.lane)
    lanes = lanes.union_all(select(following).where(lanes.c.lane.is_not(None)))
    return select(lanes.c.lane).where(lanes.c.lane.is_not(None))


_WORK = select(_due.workspace_id, _due.id, _due.root_id).order_by(_due.due_at, _due.rank).limit(bindparam("count"))
_OVERDUE = _WORK.where(in_state("asleep"), _due.due_at <= bindparam("now"))
_LANE_HEAD = _WORK.where(in_state("ready"), _due.lane == bindparam("lane"))
# A workspace at a time: SQLite would read every due row to find a list of pairs.
_MAKE_READY = (
    Due.table.update()
    .values(state="ready")
    .where(_due.workspace_id == bindparam("workspace"), _due.id.in_(bindparam("ids", expanding=True)))
)
CALLS_OUT = in_state("active"), _due.action.is_not(None)
_KEPT_IN_LINE = select(
    exists().where(in_state("ready"), _due.lane == bindparam("lane"), _due.step == KEPT)
    | exists().where(in_state("active"), _due.target == bindparam("target"), _due.step == KEPT)
)
_READY_LANES = _ready_lanes()
_ACTIVE = select(_due.target, func.count()).where(in_state("active")).group_by(_due.target)


def place_target(workspace_id: int, automation_id: str, place: str) -> str:
    return f"{RUNS}{workspace_id}:{automation_id}:{place}"


def has_kept_in_line(tx: Transaction, workspace_id: int, automation_id: str) -> bool:
    target = place_target(workspace_id, automation_id, "line")
    return bool(tx.execute(_KEPT_IN_LINE, lane=f"{workspace_id} {automation_id} {target}", target=target).scalar())


def overdue(tx: Transaction) -> tuple[list[Fire], bool]:
    """The timers to fire now, and whether they are the front of a backlog."""
    rows = tx.execute(_OVERDUE, now=tx.now, count=_TIMERS_PER_TRANSACTION).all()
    return [Fire(*row) for row in rows], len(rows) == _TIMERS_PER_TRANSACTION


def sort_into_lanes(tx: Transaction) -> None:
    """Move a backlog of timers out of the way of other automations' timers."""
    ids: dict[int, list[str]] = defaultdict(list)
    for workspace_id, due_id, _ in tx.execute(
        _OVERDUE.with_for_update(skip_locked=True), now=tx.now, count=_SORTED_PER_TRANSACTION
    ):
        ids[workspace_id].append(due_id)
    for workspace_id, own in ids.items():
        tx.execute(_MAKE_READY, workspace=workspace_id, ids=own)


class Lanes:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._last_served = ""

    def admit(self, tx: Transaction, workset: Workset) -> tuple[list[Admit], bool]:
        """Choose ready work, stored or made in this transaction. Also says whether there is room for more of it."""
        fresh: dict[str, list[Due]] = defaultdict(list)
        for due in workset.changed_dues.values():
            if due is not None and due.state == "ready":
                fresh[due.lane].append(due)
        stored = set(tx.execute(_READY_LANES).scalars())
        if not stored and not fresh:
            return [], False
        # One process at a time counts and chooses, which makes the caps hold across all of them.
        if not tx.try_lock(["admission"]):
            return [], True
        active: Counter[str] = Counter(dict(map(tuple, tx.execute(_ACTIVE))))
        active.subtract(workset.freed)
        lanes = sorted(stored | fresh.keys())
        turn = bisect_right(lanes, self._last_served)
        waiting = Counter(map(_target, lanes))
        spare = self._services.settings.calls_in_all - sum(n for target, n in active.items() if _is_call(target))
        chosen: list[Admit] = []
        unfinished = set()
        for lane in lanes[turn:] + lanes[:turn]:
            target = _target(lane)
            share = -(-self._room(target, active, spare) // waiting[target])
            waiting[target] -= 1
            if share <= 0:
                continue
            rows = tx.execute(_LANE_HEAD, lane=lane, count=share).all() if lane in stored else []
            taken = [Admit(*row) for row in rows]
            taken += [Admit(due.workspace_id, due.id, due.root_id) for due in fresh[lane][: share - len(taken)]]
            chosen += taken
            active[target] += len(taken)
            spare -= len(taken) * _is_call(target)
            if len(taken) == share:
                unfinished.add(target)
            if self._room(target, active, spare) <= 0:
                self._last_served = lane
        return chosen, any(not target or self._room(target, active, spare) > 0 for target in unfinished)

    def _room(self, target: str, active: Counter[str], spare: int) -> int:
        settings = self._services.settings
        if not target:
            return _TIMERS_PER_TRANSACTION - active[target]
        if target.startswith(RUNS):
            workspace_id, automation_id, place = target.removeprefix(RUNS).split(":")
            if place == "line":
                return 1 - active[target]
            try:
                cap = self._services.registry.by_id(int(workspace_id), automation_id).max_runs
            except KeyError:  # applied by another process since this transaction began
                return 0
            return min(_TIMERS_PER_TRANSACTION, cap - active[target]) if cap else _TIMERS_PER_TRANSACTION
        if target == ISOLATED:
            cap = 1
        else:
            cap = settings.calls_per_connection if target.startswith("connection:") else settings.calls_per_host
        return min(cap - active[target], spare)


def _is_call(target: str) -> bool:
    return bool(target) and not target.startswith(RUNS)


def _target(lane: str) -> str:
    return lane.split(" ", 2)[2]
