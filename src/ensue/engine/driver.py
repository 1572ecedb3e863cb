"""Feeds signals to the machine and carries out its commands, all within one transaction."""

from collections import Counter, deque
from typing import Any

from ensue.engine import calling, digests, effects, latches, listening, splits, usage
from ensue.engine.lanes import KEPT, place_target
from ensue.engine.metrics import Tally
from ensue.engine.services import Services
from ensue.engine.usage import Allowance
from ensue.engine.workset import OpenRun, Workset, run_of, strand_of
from ensue.machine import messages
from ensue.machine.advance import advance
from ensue.machine.messages import Command, Completed, Elapsed, ExitCandidate, Halt, Moved, Replay, Signal, Start
from ensue.machine.state import Run, Strand
from ensue.store.ids import next_rank
from ensue.store.scope import of_location
from ensue.store.tables import Due, RunRow
from ensue.store.transaction import Transaction

# What one run, with the runs that it waits for, may use of a transaction. The rest waits for the next.
_MOVES_PER_RUN = 2000
_MILLISECONDS_PER_RUN = 50


class Driver:
    def __init__(self, tx: Transaction, services: Services) -> None:
        self.tx = tx
        self.services = services
        self.workset = Workset(tx, services)
        self._commands: deque[tuple[OpenRun, Command]] = deque()
        self._moves: Counter[str] = Counter()
        self._spent: Counter[str] = Counter()
        self.cautious = False
        self.tally = Tally()
        self.allowance = Allowance(tx, services)
        self._latches_moved: set[tuple[int, str]] = set()

    def signal(self, run: OpenRun, signal: Signal) -> None:
        """Advance a run. Its commands are carried out by `drive`."""
        plan, root, now = self.workset.plan(run), run.row.root_id, self.services.clock.now
        started = now()
        deadline = started + _MILLISECONDS_PER_RUN - self._spent[root]

        def may_go_on() -> bool:
            self._moves[root] += 1
            return not self.cautious and self._moves[root] <= _MOVES_PER_RUN and now() < deadline

        # A run has its automation's scope, whoever moves it. This is `tx.within`, at a fraction of its cost.
        outer, self.tx.scope = self.tx.scope, of_location(plan.location)
        try:
            self._commands += ((run, each) for each in advance(plan, run.state, signal, self.tx.now, may_go_on))
        finally:
            self.tx.scope = outer
        self._spent[root] += now() - started
        header = run.state.run
        if header.place == "line" and not header.busy and not isinstance(signal, Start | ExitCandidate | Moved):
            self._give_up_place(run)  # the next delivery need not wait out this one's delays

    def drive(self) -> None:
        outer = self.tx.scope
        try:
            while self._commands:
                run, command = self._commands.popleft()
                self.tx.scope = of_location(self.workset.plan(run).location)
                self._carry_out(run, command)
        finally:
            self.tx.scope = outer

    def start(self, row: RunRow, run: Run, payload: dict[str, Any]) -> None:
        self.begin(self.workset.create(row, run), Start(payload))

    def begin(self, opened: OpenRun, signal: Start | Replay) -> None:
        row, run, plan = opened.row, opened.state.run, self.workset.plan(opened)
        run.private = run.private or not plan.stores_data
        # A run that is waited for takes no place, or a caller could wait on its own automation's cap for ever.
        if plan.max_runs is not None and row.caller is None and run.test is None:
            run.place = "cap"
        if run.place:
            target = place_target(row.workspace_id, row.automation_id, run.place)
            when, step = (self.tx.now, next_rank()), KEPT if run.was_kept else None
            self.workset.save_due(
                Due(row.workspace_id, _place_id(row), row.id, opened.lane(target), "ready", *when, step, target=target)
            )
        opened.exits_checked = False
        self.signal(opened, signal)
        if run.latch:  # now, since it may have ended already, and its caller goes straight on
            latches.note(self.tx, row, run)

    def flush(self) -> None:
        for workspace_id, key in self._latches_moved:
            latches.announce(self.tx, workspace_id, key)
        self.workset.flush()
        usage.record(self.tx, self.workset.new_tasks())

    def let_in(self, place: Due) -> None:
        """A queued run has been given its place."""
        run, _ = self.open(place)
        if run.state.run.place and not run.state.run.ended:
            place.state = "active"
            self.workset.save_due(place)
            self.signal(run, Elapsed(run.row.id))

    def open(self, due: Due) -> tuple[OpenRun, Strand | None]:
        """The run and strand that a due row is for, once any event that ends the run has been heard."""
        run = self.workset.run(due.workspace_id, run_of(due.id))
        self.hear_exits(run)
        self.drive()
        return run, run.state.strand(strand_of(due.id))

    def fire(self, due: Due) -> None:
        """A timer's time has come, or an event has woken a listener."""
        is_wake_up = "!" in due.id
        self.workset.drop_due(due.workspace_id, due.id)
        run, strand = self.open(due)
        if strand is not None and strand.watch is not None:
            listening.look(self, run, strand)
        elif strand is not None and not is_wake_up:
            self.signal(run, Elapsed(strand.id))
        self.drive()

    def hear_exits(self, run: OpenRun) -> None:
        if run.exits_checked:
            return
        run.exits_checked = True
        if run.row.caller:
            self.hear_exits(self.workset.run(run.row.workspace_id, run_of(run.row.caller)))
        if run.state.run.exits:
            listening.look_for_exit(self, run)

    def _carry_out(self, run: OpenRun, command: Command) -> None:
        match command:
            case messages.Release():
                self._release(run, command)
            case messages.Finished():
                self._finished(run, command)
            case messages.ListenForExit():
                listening.listen_for_exit(self, run)
            case _ if run.state.strands[command.strand.id] is None or command.strand.waiting is None:
                pass  # cancelled by a later move of the same turn
            case messages.Perform():
                effects.perform(self, run, command)
            case messages.Sleep():
                self.workset.sleep(run, command.strand.id, command.until, command.strand.step)
            case messages.Listen():
                listening.look(self, run, command.strand)
            case messages.CallRun():
                calling.call(self, run, command)
            case messages.Assign():
                self.signal(run, Completed(command.strand.id, {"variant": splits.assign(self.tx, run.row, command)}))
            case messages.Gather():
                self.signal(run, Completed(command.strand.id, {"closes": digests.gather(self.tx, run.row, command)}))
            case messages.Collect():
                self.signal(run, Completed(command.strand.id, {"items": digests.collect(self.tx, run.row, command)}))

    def _release(self, run: OpenRun, command: messages.Release) -> None:
        workspace_id = run.row.workspace_id
        due = self.workset.due(workspace_id, command.strand_id) if command.waiting == "action" else None
        # A call under way keeps its row, so that what came of it is still recorded.
        if due is None or due.ticket is None:
            self.workset.drop_due(workspace_id, command.strand_id)
        if command.watch is not None:
            listening.stop(self, run, command.strand_id, [command.watch])
        if command.called is not None:
            self.signal(self.workset.run(workspace_id, command.called), Halt("the run that called it moved on"))

    def _give_up_place(self, run: OpenRun) -> None:
        run.state.run.place = None
        if place := self.workset.due(run.row.workspace_id, _place_id(run.row)):
            self.workset.finish_due(place)

    def _finished(self, run: OpenRun, command: messages.Finished) -> None:
        row, ended = run.row, run.state.run
        listening.stop(self, run, listening.exit_listener(run), ended.exits)
        if ended.place:
            self._give_up_place(run)
        if ended.latch:
            latches.note(self.tx, row, ended)
            self._latches_moved.add((row.workspace_id, ended.latch))
        self.tally.runs.append((row, ended))
        if row.caller is not None:
            caller = self.workset.run(row.workspace_id, run_of(row.caller))
            self.hear_exits(caller)
            calling.report(self, caller, run, command.mark)


def _place_id(row: RunRow) -> str:
    return f"{row.id}/!place"
