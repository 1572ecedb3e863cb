"""Playing the tape through one document.

The engine's cycle does the work. Only its pacing differs: the clock jumps from one instant to the next, calls are
answered on the spot, and many instants share a transaction.
"""

import heapq
from collections.abc import Callable, Sequence
from itertools import count

from sqlalchemy import select

from ensue.core.access import Actor
from ensue.core.events import NewEvent
from ensue.core.tables import Offset, Record
from ensue.definition.plan import Trigger
from ensue.engine import enrolment, errands, intake, lanes, timers
from ensue.engine.clock import VirtualClock
from ensue.engine.context import Call
from ensue.engine.cycle import Cycle
from ensue.engine.lanes import Lanes
from ensue.engine.services import Services
from ensue.engine.work import Admit, DueWork, Fire, Intake, Result
from ensue.engine.workset import run_of
from ensue.features.messaging import messages
from ensue.language.jsoncodec import dumps
from ensue.simulate.backtest import deeds, revisions
from ensue.simulate.backtest.answering import Answerer
from ensue.simulate.backtest.order import Order
from ensue.simulate.backtest.recording import MAIL_REPORTS
from ensue.simulate.backtest.stage import ROW_TYPES
from ensue.simulate.backtest.tape import Arrival, Change, Item, Tape
from ensue.store.transaction import Transaction

NEVER = 2**62
_AT_A_TIME = 500
_MOMENTS_PER_TRANSACTION = 2000
# Straight to the driver: these are asked at every instant, and through Core would cost more than the instant's work.
_NEXT = f"""SELECT coalesce((SELECT min(due_at) FROM due WHERE state = 'asleep'), {NEVER}),
    coalesce((SELECT min(due_at) FROM timers), {NEVER}), EXISTS (SELECT 1 FROM due WHERE state = 'ready')"""
_OVERDUE = f"""SELECT workspace_id, id, root_id FROM due WHERE state = 'asleep' AND due_at <= ?
    ORDER BY due_at, rank LIMIT {_AT_A_TIME}"""


class _Moment(Cycle):
    def take_in(self, events: Sequence[NewEvent]) -> None:
        received, _ = intake.store(self.tx, self.services, events)
        for start in enrolment.enrol(self.tx, self.services, received, self.driver.tally):
            self.driver.start(*start)
            self.driver.drive()

    def do(self, work: Sequence[DueWork], *, load: bool = True) -> None:
        if load and work:
            self.driver.workset.load(work, "wait")
        for item in work:
            self._do(item)

    def let_queued_runs_in(self) -> bool:
        self._admit()
        return bool(self.picked)

    def claim_all(self) -> list[Call]:
        """No call takes time, so none has to wait for room in its lane."""
        while not self.calls:
            changed = self.driver.workset.changed_dues.values()
            ready = [due for due in changed if due and due.state == "ready" and not due.target.startswith(lanes.RUNS)]
            if not ready:
                break
            ready.sort(key=lambda due: (due.due_at, due.rank))
            self.do([Admit(due.workspace_id, due.id, due.root_id) for due in ready], load=False)
        calls, self.calls = self.calls, []
        return calls


class Replay:
    def __init__(
        self, services: Services, tape: Tape, order: Order, unheard: list[tuple[Trigger, int]], is_draft: bool
    ) -> None:
        """`unheard` are deadline triggers, each with the time from which its events were really emitted."""
        assert isinstance(services.clock, VirtualClock)
        self.answerer = Answerer(tape)
        self._services, self._clock, self._tape, self._order = services, services.clock, tape, order
        self._unheard, self._is_draft = unheard, is_draft
        self._watched = {services.catalog.events[trigger.event_name or ""].record or "" for trigger, _ in unheard}
        self._lanes = Lanes(services)
        self._results: list[tuple[int, int, Result]] = []  # a heap of those that are yet to be heard
        self._order_of_results = count()
        self._may_let_in = False
        self._items = tape.items()
        self._coming = next(self._items, None)

    def play(self, until: int, tell_time: Callable[[int], None]) -> None:
        with self._services.database.write() as tx:
            self._services.registry.refresh(tx, 0)
            self._set_deadlines(tx)
        is_done = False
        while not is_done:
            with self._services.database.write() as tx:
                self._cursor = tx.connection.connection.cursor()
                is_done = not all(self._step(tx, until) for _ in range(_MOMENTS_PER_TRANSACTION))
            tell_time(self._clock.instant)

    def _set_deadlines(self, tx: Transaction) -> None:
        workspace_id, ids = self._order.workspace_id, Record.table.c.id
        tx.insert_new([Offset(workspace_id, t.event_name or "", t.offset or 0, tx.now) for t, _ in self._unheard])
        for kind in self._watched:
            ours, after = select(Record.table).filter_by(workspace_id=workspace_id, kind=kind), ""
            while rows := tx.select(Record, ours.where(ids > after).order_by(ids).limit(_AT_A_TIME)):
                revisions.derive(tx, Actor(workspace_id, "history"), [(row, row) for row in rows])
                after = rows[-1].id

    def _step(self, tx: Transaction, until: int) -> bool:
        """Do the next thing. Within an instant, what was under way comes before what history brings."""
        next_due, next_timer, has_queue = self._survey()
        now, lets_in = self._clock.instant, has_queue and self._may_let_in
        next_work, next_item = now if lets_in else min(next_due, next_timer), self._coming[0] if self._coming else NEVER
        next_result = self._results[0][0] if self._results else NEVER
        if (at := max(now, min(next_work, next_item, next_result))) > until:
            return False
        tx.now = self._clock.instant = at
        moment = _Moment(tx, self._services, self._lanes, None)
        # The answer to a read waits for the revisions of its instant.
        if next_work > at and next_item <= at and (next_result > now or at > now):
            if not (events := self._history(tx)):
                return True
            moment.take_in(events)
        else:
            if next_timer <= at:
                moment.take_in(self._ring(tx))
            heard = []
            while self._results and self._results[0][0] <= at:
                heard.append(heapq.heappop(self._results)[2])
            moment.do(heard)
            if next_due <= at:
                self._cursor.execute(_OVERDUE, (at,))
                moment.do([Fire(*row) for row in self._cursor.fetchall()])
        self._may_let_in = not lets_in or moment.let_queued_runs_in() or min(next_due, next_timer, next_result) <= at
        self._make_calls(moment)
        moment.driver.flush()
        return True

    def _survey(self) -> tuple[int, int, bool]:
        self._cursor.execute(_NEXT)
        next_due, next_timer, has_queue = self._cursor.fetchall()[0]
        return next_due, next_timer, has_queue

    def _history(self, tx: Transaction) -> list[NewEvent]:
        """Apply the changes of this instant, and give its events."""
        events: list[NewEvent] = []
        while self._coming and self._coming[0] <= tx.now and len(events) < _AT_A_TIME:
            item: Item = self._coming[1]
            if isinstance(item, Arrival):
                events.append(item.event)
            elif isinstance(item, Change):
                actor = Actor(self._order.workspace_id, "history", depth=int(item.is_own))
                revisions.apply(tx, actor, item, derives=item.is_own or item.kind in self._watched)
            else:
                tx.upsert([ROW_TYPES[item.table](*item.values)])
            self._coming = next(self._items, None)
        return events

    def _ring(self, tx: Transaction) -> list[NewEvent]:
        emitted, ticks, leased = timers.ring(tx, self._services, timers.pick(tx))
        for errand in leased:
            errands.cancel(tx, errand.workspace_id, errand.key)
        fresh = [event for event in emitted if event.cause or event.keys or self._was_unheard(event, tx.now)]
        return ticks + intake.accept(tx, [Intake([event for event in fresh if event.name not in MAIL_REPORTS])])

    def _was_unheard(self, event: NewEvent, now: int) -> bool:
        """Any other event that follows from history's records is on the timeline already."""
        return any(now < since and trigger.hears(event.name, event.payload) for trigger, since in self._unheard)

    def _make_calls(self, moment: _Moment) -> None:
        while calls := moment.claim_all():
            results = [self._answer(moment, call) for call in calls]
            has_emitted = self._survey()[1] <= moment.tx.now  # as live, such events are heard before the results
            for result in results:
                if has_emitted or result.finished_at > moment.tx.now:
                    heapq.heappush(self._results, (result.finished_at, next(self._order_of_results), result))
                else:
                    moment.do([result], load=False)

    def _answer(self, moment: _Moment, call: Call) -> Result:
        tx, workset, due = moment.tx, moment.driver.workset, call.due
        run = workset.run(due.workspace_id, run_of(due.id))
        inputs = dumps(run.state.inputs((due.step or "", due.path)))
        answer = self.answerer.answer(tx, workset, run, call, inputs)
        is_final = answer.fault is None or (answer.fault.kind == "unknown" and call.action.kind == "once")
        deed = (
            is_final
            and not answer.outputs.get("skipped")
            and deeds.of_call(tx, run.row, call, inputs, self._order.name)
        )
        if deed:
            self._tape.add_deeds([(*deed[:3], self._is_draft, *deed[3:])])
        if answer.marks and answer.marks != ["{}", None]:
            self._note_fate(moment, call, answer.marks)
        return Result(due.workspace_id, due.id, due.root_id, call, answer.at, answer.outputs, answer.fault)

    def _note_fate(self, moment: _Moment, call: Call, marks: list[str | None]) -> None:
        message = messages.entry(moment.tx, call.due.workspace_id, call.effect, "sent")
        message.marks, message.delivery = marks[0] or "{}", marks[1]
        moment.tx.upsert([message], only=("marks", "delivery"))
