"""The running engine: hands what arrives to the writer thread, and makes the calls that each commit allows."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from ensue.catalog.declarations import resolve
from ensue.catalog.outcomes import Fault
from ensue.engine.committer import Committer, Outcome
from ensue.engine.context import Call
from ensue.engine.cycle import Cycle
from ensue.engine.events import NewEvent
from ensue.engine.lanes import in_state
from ensue.engine.services import Services
from ensue.engine.work import DueWork, Intake, Result, Task, Work
from ensue.store.tables import Due
from ensue.store.transaction import Transaction

log = logging.getLogger(__name__)

T = TypeVar("T")

_GROUP_LIMIT = 1000  # events and results in one transaction
_LONGEST_SLEEP_S = 1.0  # the wall clock can jump, as after a suspend
_OUTAGE_PAUSE_S = 0.5
_GRACE_S = 25.0


class Engine:
    """`start` runs it by itself. Without that it moves only in `settle`, which is how a virtual clock drives it."""

    def __init__(self, services: Services, observe: Callable[[Call], None] | None = None) -> None:
        self.services = services
        self.next_at: int | None = None
        self.outage: Exception | None = None
        self._observe = observe
        self._committer = Committer(services)
        self._writer = ThreadPoolExecutor(1, "ensue-writer")
        self._waiting: list[tuple[Work, asyncio.Future[Any] | None]] = []
        self._calls: set[asyncio.Task[None]] = set()
        self._wake = asyncio.Event()
        self._pump: asyncio.Task[None] | None = None
        self._is_stopping = False
        with services.database.write() as tx:
            # One process has the database, so whatever is claimed was claimed before a restart.
            tx.execute(Due.table.update().where(in_state("active")).values(state="ready"))

    async def receive(self, events: list[NewEvent]) -> list[bool]:
        """Store events, and say for each whether it was new. They are committed when this returns."""
        answer: list[bool] = await self._submit(Intake(events))
        return answer

    async def operate(self, function: Callable[[Cycle], T]) -> T:
        """Run a function that changes runs, in a transaction of its own."""
        answer: T = await self._submit(Task(function))
        return answer

    async def write(self, function: Callable[[Transaction], T]) -> T:
        return await self.operate(lambda cycle: function(cycle.tx))

    async def read(self, function: Callable[[Transaction], T]) -> T:
        def reading() -> T:
            with self.services.database.read() as tx:
                return function(tx)

        return await asyncio.to_thread(reading)

    def start(self) -> None:
        self._pump = asyncio.create_task(self._run())

    async def settle(self) -> None:
        """Work until nothing is due and no call is under way."""
        while True:
            await self._turn(pick=True)
            if self.outage:
                raise self.outage
            if self._calls:
                await asyncio.wait(self._calls)
            elif not self._waiting and self._seconds_to_next() != 0:
                return

    async def close(self, grace: float = _GRACE_S) -> None:
        """Take on nothing new, give calls under way time to end, and commit what came of them."""
        self._is_stopping = True
        self._wake.set()
        if self._pump:
            await self._pump
        if self._calls and grace:
            await asyncio.wait(self._calls, timeout=grace)
        for call in self._calls:
            call.cancel()
        while self._waiting:
            await self._turn(pick=False)
            if self.outage:
                break
        await self.services.transports.close()
        self._writer.shutdown()
        self.services.database.close()

    async def _submit(self, work: Work) -> Any:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((work, future))
        self._wake.set()
        if self._pump is None or self._pump.done():
            await self._turn(pick=False)
        return await future

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while not self._is_stopping:
            self._wake.clear()
            await self._turn(pick=True)
            if self.outage:
                await asyncio.sleep(_OUTAGE_PAUSE_S)
            elif not self._waiting and (seconds := self._seconds_to_next()):
                alarm = loop.call_later(seconds, self._wake.set)
                await self._wake.wait()
                alarm.cancel()

    def _seconds_to_next(self) -> float:
        if self.next_at is None:
            return _LONGEST_SLEEP_S
        return min(_LONGEST_SLEEP_S, max(0, self.next_at - self.services.clock.now()) / 1000)

    async def _turn(self, *, pick: bool) -> None:
        group = self._take_group()
        commit = partial(self._committer.commit, [work for work, _ in group], pick=pick)
        outcome = await asyncio.get_running_loop().run_in_executor(self._writer, commit)
        self._note(outcome)
        for work, future in group:
            if isinstance(work, DueWork) and work.error is not None:
                work.cautious = False
                self._waiting.append((work, future))  # a result is kept until it can be stored
            elif future is None or future.done():
                continue
            elif work.error is not None:
                future.set_exception(work.error)
            else:
                future.set_result(work.answer)
        for call in outcome.calls:
            task = asyncio.create_task(self._attempt(call))
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)

    def _take_group(self) -> list[tuple[Work, asyncio.Future[Any] | None]]:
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
            log.error("the database is unavailable: %s", outcome.outage)
        elif self.outage and not outcome.outage:
            log.warning("the database is available again")
        self.outage, self.next_at = outcome.outage, outcome.next_at

    async def _attempt(self, call: Call) -> None:
        outputs, fault = {}, None
        if self._observe:
            self._observe(call)
        try:
            outputs = await resolve(call.action.sender or "")(call)
        except Fault as raised:
            fault = raised
        except Exception as error:
            log.exception("the sender of '%s' failed", call.action.name)
            fault = Fault(f"Ensue failed while sending ({type(error).__name__}); its log has the details", "unknown")
        due, now = call.due, self.services.clock.now()
        self._waiting.append((Result(due.workspace_id, due.id, due.root_id, call, now, outputs, fault), None))
        self._wake.set()
