"""The running engine: hands what arrives to the writer thread, and makes the calls that each commit allows."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ensue.catalog.declarations import resolve
from ensue.catalog.outcomes import Fault
from ensue.core.events import NewEvent
from ensue.engine import auditing, upkeep
from ensue.engine.committer import Committer, Outcome
from ensue.engine.context import Call
from ensue.engine.cycle import Cycle
from ensue.engine.errands import Errand
from ensue.engine.lanes import CALLS_OUT
from ensue.engine.metrics import Metrics
from ensue.engine.services import Services
from ensue.engine.work import Claim, DueWork, Intake, Reclaim, Result, Task, Work
from ensue.store.dialect import StoreUnavailable
from ensue.store.tables import Due
from ensue.store.transaction import Transaction

if TYPE_CHECKING:
    from ensue.engine.job_queue import JobQueue

log = logging.getLogger(__name__)

T = TypeVar("T")
Entry = tuple[Work, asyncio.Future[Any] | None]

_GROUP_LIMIT = 1000  # events and results in one transaction
_PASSES_BETWEEN_GROUPS = 8  # of the event loop
_LONGEST_SLEEP_S = 1.0  # other processes leave work, and the wall clock can jump
_OUTAGE_PAUSE_S = 0.5
_SILENCE_S = 20.0  # a database that takes longer than this counts as unavailable
_GRACE_S = 25.0
_STRAYS_EVERY_S = 5
_RETENTION_EVERY_S = 3600
_DUTIES_EVERY_S = 60


class Engine:
    """`start` runs it by itself. Without that it moves only in `settle`, which is how a virtual clock drives it."""

    def __init__(self, services: Services, observe: Callable[[Call], None] | None = None) -> None:
        self.services = services
        self.metrics = Metrics()
        self.next_at: int | None = None
        self.outage: Exception | None = None
        self._observe = observe
        self._queue = self._open_dispatch()
        self._committer = Committer(services, self._queue, self.metrics)
        self._writer = ThreadPoolExecutor(1, "ensue-writer")
        self._waiting: list[Entry] = []
        self._calls: set[asyncio.Task[None]] = set()
        self._claims: dict[str | None, asyncio.Future[None]] = {}  # by ticket, until refused or settled
        self._has_calls_out = False
        self._wake = asyncio.Event()
        self._pump: asyncio.Task[None] | None = None
        self._duties: list[asyncio.Task[None]] = []
        self._is_draining = False
        self._is_closing = False

    @property
    def is_ready(self) -> bool:
        tasks = [self._pump, *([self._queue.running] if self._queue else [])]
        return not self.outage and not self._is_draining and all(task and not task.done() for task in tasks)

    async def receive(self, events: list[NewEvent]) -> list[bool]:
        """Store events, and say for each whether it was new. They are committed when this returns."""
        answer: list[bool] = await self._submit(Intake(events, auditing.CURRENT.get()))
        return answer

    async def operate(self, function: Callable[[Cycle], T], *, shares: bool = False) -> T:
        """Run a function that changes runs, in a transaction of its own. A small and frequent one `shares` its."""
        operation = auditing.CURRENT.get()
        answer: T = await self._submit(Task(operation.around(function) if operation else function, shares))
        return answer

    async def write(self, function: Callable[[Transaction], T]) -> T:
        return await self.operate(lambda cycle: function(cycle.tx))

    async def read(self, function: Callable[[Transaction], T]) -> T:
        def reading() -> T:
            with self.services.database.read() as tx:
                return function(tx)

        try:
            return await asyncio.wait_for(asyncio.to_thread(reading), _SILENCE_S)
        except TimeoutError:
            raise StoreUnavailable("it does not answer") from None

    def start(self) -> list[asyncio.Task[None]]:
        """Gives the tasks without which the process is of no use."""
        self._pump = asyncio.create_task(self._run())
        self._duties.append(
            asyncio.create_task(upkeep.every(_RETENTION_EVERY_S, partial(upkeep.apply_retention, self)))
        )
        for duty in self.services.catalog.duties:
            self._duties.append(asyncio.create_task(upkeep.every(_DUTIES_EVERY_S, partial(resolve(duty), self))))
        if self._queue is None:
            return [self._pump]
        self._duties.append(
            asyncio.create_task(upkeep.every(_STRAYS_EVERY_S, partial(self.write, self._queue.recover)))
        )
        return [self._pump, self._queue.start()]

    async def settle(self) -> None:
        """Work until nothing is due and no call is under way."""
        if self._queue:
            self._queue.start()
        while True:
            self._wake.clear()
            await self._turn(pick=True)
            if self.outage:
                raise self.outage
            if self._calls:
                await asyncio.wait(self._calls)
            elif not self._waiting and self._seconds_to_next() != 0:
                if not self._has_calls_out:
                    return
                await self._sleep(_LONGEST_SLEEP_S)

    async def close(self, grace: float = _GRACE_S) -> None:
        """Take on nothing new, give calls under way time to end, and commit what came of them."""
        self._is_draining = True
        for duty in self._duties:
            duty.cancel()
        if self._queue:
            self._queue.stop_taking()
        if grace and self._pump:
            await self._drain(grace)
        self._is_closing = True
        self._wake.set()
        if self._pump:
            await asyncio.wait([self._pump], timeout=_SILENCE_S)
        for unfinished in (*self._calls, *self._claims.values()):
            unfinished.cancel()
        self._waiting = [entry for entry in self._waiting if not isinstance(entry[0], Claim | Reclaim)]
        while self._waiting and not self.outage:
            await self._turn(pick=False)
        if self._queue:
            await self._queue.close(patience_s=5)
        await self.services.transports.close()
        self._writer.shutdown(wait=not self.outage)
        self.services.database.close()

    def _open_dispatch(self) -> "JobQueue | None":
        database = self.services.database
        if not database.dialect.is_shared:
            with database.write() as tx:  # one process has the database, so any claim is from before a restart
                tx.execute(Due.table.update().where(*CALLS_OUT).values(state="ready", job=None))
            return None
        from ensue.engine.job_queue import JobQueue

        queue = JobQueue(database, self.services.settings.heartbeat_seconds, self._take_claims)
        with database.write() as tx:
            queue.install(tx)
            queue.recover(tx)
        return queue

    async def _take_claims(self, claims: list[Claim]) -> None:
        if self._is_closing:
            return
        loop = asyncio.get_running_loop()
        ends = {claim.ticket: loop.create_future() for claim in claims}
        self._claims.update(ends)
        self._waiting += ((claim, None) for claim in claims)
        self._wake.set()
        await asyncio.wait(ends.values())

    async def _drain(self, grace: float) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + grace
        while loop.time() < deadline:
            try:  # a turn that began before the drain may yet claim calls
                await self.write(lambda tx: None)
            except StoreUnavailable:
                return
            if not self._calls and not self._claims:
                return
            await asyncio.wait([*self._calls, *self._claims.values()], timeout=deadline - loop.time())

    async def _submit(self, work: Work) -> Any:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((work, future))
        self._wake.set()
        if self._pump is None:
            await self._turn(pick=False)
        return await future

    async def _run(self) -> None:
        while not self._is_closing:
            self._wake.clear()
            if self.outage:  # only a write shows that a full disk has room again
                self._waiting.append((Task(lambda cycle: cycle.tx.numbers(1)), None))
            await self._turn(pick=not self._is_draining)
            # Answer and call before the next group is taken. It would only wait for the interpreter's lock
            # meanwhile, and what comes in by then saves a commit. On an idle loop this takes microseconds.
            for _ in range(_PASSES_BETWEEN_GROUPS):
                await asyncio.sleep(0)
            if self.outage:
                await asyncio.sleep(_OUTAGE_PAUSE_S)
            elif not self._waiting and (seconds := _LONGEST_SLEEP_S if self._is_draining else self._seconds_to_next()):
                await self._sleep(seconds)

    async def _sleep(self, seconds: float) -> None:
        alarm = asyncio.get_running_loop().call_later(seconds, self._wake.set)
        await self._wake.wait()
        alarm.cancel()

    def _seconds_to_next(self) -> float:
        if self.next_at is None:
            return _LONGEST_SLEEP_S
        return min(_LONGEST_SLEEP_S, max(0, self.next_at - self.services.clock.now()) / 1000)

    async def _turn(self, *, pick: bool) -> None:
        group = self._take_group()
        commit = partial(self._committer.commit, [work for work, _ in group], pick=pick)
        outcome = await self._while_watching(asyncio.get_running_loop().run_in_executor(self._writer, commit), group)
        self._note(outcome)
        self._waiting += ((reclaim, None) for reclaim in outcome.unheard)
        attempted = {call.due.ticket for call in outcome.calls}
        for work, future in group:
            if isinstance(work, DueWork):
                self._follow_up(work, attempted)
            elif future is None or future.done():
                continue
            elif work.error is not None:
                future.set_exception(work.error)
            else:
                future.set_result(work.answer)
        for outside in (*map(self._attempt, outcome.calls), *map(self._run_errand, outcome.errands)):
            task = asyncio.create_task(outside, context=Context())  # no part of the request that woke the engine
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)

    async def _while_watching(self, committing: asyncio.Future[Outcome], group: list[Entry]) -> Outcome:
        """Wait for a commit. If the database falls silent, those who wait for it are told, and the commit goes on."""
        patience = _SILENCE_S
        while not (await asyncio.wait([committing], timeout=patience))[0]:
            silence, patience = StoreUnavailable("it does not answer"), _OUTAGE_PAUSE_S
            self._note(Outcome(outage=silence))
            for _, future in (*group, *self._waiting):
                if future and not future.done():
                    future.set_exception(silence)
            self._waiting = [entry for entry in self._waiting if entry[1] is None]
        return committing.result()

    def _follow_up(self, work: DueWork, attempted: set[str | None]) -> None:
        if work.error is not None:  # a result or a claim is kept until it can be stored
            work.cautious = False
            self._waiting.append((work, None))
            return
        ticket = work.call.due.ticket if isinstance(work, Result) else getattr(work, "ticket", None)
        if ticket not in attempted and (end := self._claims.pop(ticket, None)) and not end.done():
            end.set_result(None)

    def _take_group(self) -> list[Entry]:
        size = count = 0
        for work, _ in self._waiting:
            if size >= _GROUP_LIMIT:
                break
            size += len(work.events) if isinstance(work, Intake) else 1
            count += 1
        group, self._waiting = self._waiting[:count], self._waiting[count:]
        return group

    def _note(self, outcome: Outcome) -> None:
        if outcome.outage and not self.outage:
            log.error("the database is unavailable", extra={"cause": str(outcome.outage)})
        elif self.outage and not outcome.outage:
            log.warning("the database is available again")
        self.outage, self.next_at, self._has_calls_out = outcome.outage, outcome.next_at, outcome.has_calls_out

    async def _run_errand(self, errand: Errand) -> None:
        try:
            await resolve(errand.handler)(self, errand)
        except StoreUnavailable:
            pass  # it runs again when its lease is over
        except Exception:
            log.exception("an errand failed", extra={"errand": errand.key})

    async def _attempt(self, call: Call) -> None:
        outputs, fault, call.write = {}, None, self.write
        if self._observe and not call.effect.then:
            self._observe(call)
        try:
            sender = call.effect.sender or self.services.catalog.carrier(call.action, call.effect).sender
            outputs = await resolve(sender or "")(call)
        except Fault as raised:
            fault = raised
        except Exception as error:
            log.exception("a sender failed", extra={"action": call.action.name})
            fault = Fault(f"Ensue failed while sending ({type(error).__name__}); its log has the details", "unknown")
        due, now = call.due, self.services.clock.now()
        self._waiting.append((Result(due.workspace_id, due.id, due.root_id, call, now, outputs, fault), None))
        self._wake.set()
