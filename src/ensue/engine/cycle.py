"""One transaction of the engine.

Locks that are waited for are taken in stages, each sorted: timers, event ids, new contacts, correlation keys,
`once_per` keys, runs. After those, the engine only tries for locks.
A step that writes may wait for one out of order; PostgreSQL then breaks any deadlock, and the group is tried again.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from sqlalchemy import exists, select

from ensue.engine import effects, enrolment, intake, lanes, timers
from ensue.engine.context import Call
from ensue.engine.driver import Driver
from ensue.engine.errands import Errand
from ensue.engine.lanes import Lanes
from ensue.engine.services import Services
from ensue.engine.work import Admit, Claim, DueWork, Fire, Intake, Poison, Reclaim, Result, Ring, Task, Work
from ensue.engine.workset import run_of
from ensue.machine.messages import Abort
from ensue.store.ids import new_id
from ensue.store.tables import Counter, Due, Timer
from ensue.store.transaction import Transaction

_CONTENTION_PAUSE_MS = 5  # another process holds the work that is due


class Queue(Protocol):
    def enqueue(self, tx: Transaction, dues: Sequence[Due]) -> None:
        """Give each row a `job`, and commit the jobs with this transaction."""

    def own_job(self, tx: Transaction, *, if_alone: bool) -> str | None:
        """The job under which this process may make calls that it has not handed out."""


class Survey(NamedTuple):
    revision: int
    next_due: int | None
    next_timer: int | None
    has_calls_out: bool


_SURVEY = select(
    select(Counter.table.c.value).where(Counter.table.c.name == "automations").scalar_subquery(),
    lanes.least(Due.table.c.due_at, lanes.in_state("asleep")),
    lanes.least(Timer.table.c.due_at),
    exists().where(*lanes.CALLS_OUT),
)


class Cycle:
    def __init__(self, tx: Transaction, services: Services, lanes: Lanes, queue: Queue | None) -> None:
        self.tx = tx
        self.services = services
        self.driver = Driver(tx, services)
        self.calls: list[Call] = []  # to be made once this transaction has committed
        self.errands: list[Errand] = []  # likewise
        self.picked: list[Work] = []  # the due work that it took on by itself
        self.next_at: int | None = None  # when another cycle is needed
        self._lanes = lanes
        self.has_calls_out = False  # by any process
        self._queue = queue
        self._for_queue: list[Due] = []
        self._own_job: str | None = None
        self._has_more = False
        self._is_contended = False

    def run(self, work: Sequence[Work], *, pick: bool) -> None:
        """Do the given work and, with `pick`, whatever is due."""
        tx, driver = self.tx, self.driver
        driver.cautious = any(item.cautious for item in work)
        survey = self._survey()
        self.has_calls_out = survey.has_calls_out
        self.services.registry.refresh(tx, survey.revision)
        if pick and _has_come(survey.next_timer, tx.now):
            self.picked += timers.pick(tx)
        emitted, ticks, self.errands = timers.ring(
            tx, self.services, [i for i in (*work, *self.picked) if isinstance(i, Ring)]
        )
        intakes = [Intake([event]) for event in emitted] + [item for item in work if isinstance(item, Intake)]
        received, has_woken = intake.store(tx, self.services, ticks + intake.accept(tx, intakes))
        for accepted in intakes:
            if accepted.audit and accepted.error is None:
                accepted.audit.record(tx)
        starts = enrolment.enrol(tx, self.services, received, driver.tally)

        given = [item for item in work if isinstance(item, DueWork)]
        driver.workset.load(given, "wait")
        for item in given:
            self._do(item)
        is_backlog = pick and (has_woken or _has_come(survey.next_due, tx.now)) and self._fire_overdue()
        for start in starts:
            driver.start(*start)
            driver.drive()
        for task in work:
            if isinstance(task, Task):
                task.answer = task.function(self)
                driver.drive()
        if pick:
            self._admit()
        if self._queue and self._for_queue:
            self._queue.enqueue(tx, self._for_queue)
        driver.flush()
        if is_backlog:
            lanes.sort_into_lanes(tx)
        self._plan_next(is_urgent=not pick or is_backlog)

    def _survey(self) -> Survey:
        return Survey(*self.tx.execute(_SURVEY).one())

    def _plan_next(self, *, is_urgent: bool) -> None:
        _, next_due, next_timer, self.has_calls_out = self._survey()
        now = self.tx.now if is_urgent or self._has_more else None
        self.next_at = min((at for at in (now, next_due, next_timer) if at is not None), default=None)
        if self._is_contended and self.next_at is not None:
            self.next_at = max(self.next_at, self.services.clock.now() + _CONTENTION_PAUSE_MS)

    def _fire_overdue(self) -> bool:
        fires, is_backlog = lanes.overdue(self.tx)
        self.picked += fires
        self._load_unless_busy(fires)
        for item in fires:
            self._do(item)
        return is_backlog

    def _admit(self) -> None:
        workset, calls_before = self.driver.workset, len(self.calls)
        admitted, self._has_more = self._lanes.admit(self.tx, workset)
        self.picked += admitted
        self._is_contended |= self._has_more and not admitted
        self._load_unless_busy(admitted)
        order = {item: (due.due_at, due.rank) for item in admitted if (due := workset.loaded_due(item))}
        if self._queue and order:  # the queue costs a second commit, and gains nothing unless there is work to share
            self._own_job = self._queue.own_job(self.tx, if_alone=self.has_calls_out or len(order) > 1)
        for item in sorted(order, key=order.__getitem__):
            self._do(item)
        # What took up no room was a timer or was stopped at a gate, and may have made more work ready.
        self._has_more |= len(self.calls) + len(self._for_queue) < calls_before + len(admitted)

    def _load_unless_busy(self, work: Sequence[DueWork]) -> None:
        self.driver.workset.load(work, "skip")
        self._is_contended |= bool(work) and not any(map(self.driver.workset.loaded_due, work))

    def _hand_out(self, due: Due) -> None:
        if self._queue is None or self._own_job:
            due.job = self._own_job
            self._claim(due, new_id("try"))
        else:
            due.state = "active"
            self.driver.workset.save_due(due)
            self._for_queue.append(due)

    def _claim(self, due: Due, ticket: str) -> None:
        if call := effects.claim(self.driver, due, ticket):
            self.calls.append(call)

    def _do(self, item: DueWork) -> None:
        driver = self.driver
        due = driver.workset.loaded_due(item)
        match item:
            case Result():
                effects.settle(driver, item)
            case _ if due is None:
                pass
            case Admit() if due.state == "ready" and due.target.startswith(lanes.RUNS):
                driver.let_in(due)
            case Admit() | Fire() if not due.target:
                if due.due_at <= self.tx.now:
                    driver.tally.lateness.append(self.tx.now - due.due_at)
                    driver.fire(due)
            case Admit() if due.state == "ready":
                self._hand_out(due)
            case Fire() if due.state == "asleep" and due.due_at <= self.tx.now:
                due.state = "ready"
                driver.workset.save_due(due)
            case Claim() if due.job == item.job:
                self._claim(due, item.ticket)
            case Reclaim() if due.ticket == item.ticket:
                self._claim(due, item.ticket)
            case Poison():
                driver.workset.drop_due(due.workspace_id, due.id)
                driver.signal(driver.workset.run(due.workspace_id, run_of(due.id)), Abort(item.message))
        driver.drive()


def _has_come(instant: int | None, now: int) -> bool:
    return instant is not None and instant <= now
