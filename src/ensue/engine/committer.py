"""Group commit. A group that fails is split until the bad item stands alone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Table

from ensue.core.errors import Refused
from ensue.definition.problems import InvalidDocument
from ensue.engine.context import Call
from ensue.engine.cycle import Cycle, Queue
from ensue.engine.errands import Errand
from ensue.engine.lanes import Lanes
from ensue.engine.metrics import Metrics
from ensue.engine.services import Services
from ensue.engine.work import Claim, DueWork, Intake, Poison, Reclaim, Result, Ring, Task, Work
from ensue.store.dialect import Conflict, StoreUnavailable
from ensue.store.scope import OutOfScope
from ensue.store.tables import Due, Timer

log = logging.getLogger(__name__)

_TRIES_ON_CONFLICT = 5
_SET_ASIDE_MS = 600_000


@dataclass(slots=True)
class Outcome:
    calls: list[Call] = field(default_factory=list)
    errands: list[Errand] = field(default_factory=list)
    unheard: list[Reclaim] = field(default_factory=list)
    next_at: int | None = None
    has_calls_out: bool = False
    outage: StoreUnavailable | None = None


class Committer:
    """Runs on the one writer thread. When `commit` returns, each item has its answer or its error."""

    def __init__(self, services: Services, queue: Queue | None, metrics: Metrics) -> None:
        self._services = services
        self._queue = queue
        self._metrics = metrics
        self._lanes = Lanes(services)

    def commit(self, work: Sequence[Work], *, pick: bool) -> Outcome:
        outcome = Outcome()
        tasks = [item for item in work if isinstance(item, Task)]
        for task in tasks:
            if not task.shares:
                self._commit([task], outcome, pick=False)
        if sharing := [task for task in tasks if task.shares]:
            self._commit(sharing, outcome, pick=False)
        self._commit([item for item in work if not isinstance(item, Task)], outcome, pick=pick)
        return outcome

    def _commit(self, work: Sequence[Work], outcome: Outcome, *, pick: bool) -> None:
        picked: list[Work] = []
        try:
            if outcome.outage:
                raise outcome.outage
            cycle = self._transact(work, picked, outcome, pick)
        except StoreUnavailable as outage:
            outcome.outage = outage
            for item in work:
                item.error = outage
        except Exception as error:
            outcome.next_at = self._services.clock.now()
            if pick and (work or picked):  # the fault may lie in looking for work, and in none of these
                log.warning("a group failed", exc_info=error)
                self._commit([*work, *picked], outcome, pick=False)
            else:
                self._split(work, error, outcome)
        else:
            outcome.calls += cycle.calls
            outcome.errands += cycle.errands
            outcome.next_at, outcome.has_calls_out = cycle.next_at, cycle.has_calls_out
            self._metrics.count(cycle.driver.tally, self._services.registry)

    def _transact(self, work: Sequence[Work], picked: list[Work], outcome: Outcome, pick: bool) -> Cycle:
        for _ in range(_TRIES_ON_CONFLICT):
            picked.clear()
            for item in work:
                item.error = None
            calls: list[Call] = []
            try:
                with self._services.database.write() as tx:
                    cycle = Cycle(tx, self._services, self._lanes, self._queue)
                    cycle.picked = picked
                    cycle.run(work, pick=pick)
                    calls = cycle.calls
            except StoreUnavailable:
                outcome.unheard += _reclaims(calls, work)
                raise
            except Conflict as conflict:
                log.info("a transaction is tried again", extra={"cause": str(conflict)})
            else:
                return cycle
        raise StoreUnavailable("locks were not to be had")

    def _split(self, work: Sequence[Work], error: Exception, outcome: Outcome) -> None:
        if len(work) > 1:
            self._commit(work[: len(work) // 2], outcome, pick=False)
            self._commit(work[len(work) // 2 :], outcome, pick=False)
            return
        if not isinstance(error, Refused | OutOfScope | InvalidDocument):
            log.error("work fails even alone", exc_info=error)
        match work:
            case []:
                outcome.outage = StoreUnavailable(f"the engine cannot look for work: {error}")
            case [Intake() | Result() | Ring() as item] if not item.cautious:
                item.cautious = True
                self._commit(work, outcome, pick=False)
            case [Poison() as item]:
                self._set_aside(Due.table, outcome, {"workspace_id": item.workspace_id, "id": item.due_id})
            case [Ring() as item]:
                self._set_aside(Timer.table, outcome, {"workspace_id": item.timer.workspace_id, "key": item.timer.key})
            case [DueWork() as item]:
                message = f"Ensue failed while advancing this run ({type(error).__name__}); its log has the details"
                self._commit([Poison(item.workspace_id, item.due_id, item.root_id, message)], outcome, pick=False)
            case [item]:
                item.error = error

    def _set_aside(self, table: Table, outcome: Outcome, key: dict[str, object]) -> None:
        """Push a row into the future, so that it is kept and cannot block the rest."""
        later = {"due_at": self._services.clock.now() + _SET_ASIDE_MS} | ({"state": "asleep"} if "id" in key else {})
        update = table.update().filter_by(**key).values(later)
        self._commit([Task(lambda cycle: cycle.tx.execute(update))], outcome, pick=False)


def _reclaims(calls: Sequence[Call], work: Sequence[Work]) -> list[Reclaim]:
    """Claims that came as work are tried again by themselves, and a second try would send twice."""
    given = {item.ticket for item in work if isinstance(item, Claim | Reclaim)}
    dues = (call.due for call in calls if call.due.ticket not in given)
    return [Reclaim(due.workspace_id, due.id, due.root_id, due.ticket) for due in dues if due.ticket]
