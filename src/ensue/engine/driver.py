"""Feeds signals to the machine and carries out its commands, all within one transaction."""

from collections import Counter, deque
from typing import Any

from ensue.catalog.fields import problems
from ensue.definition.plan import MAX_CALL_DEPTH
from ensue.engine import effects, listening
from ensue.engine.lanes import RUNS
from ensue.engine.metrics import Tally
from ensue.engine.services import Services
from ensue.engine.workset import OpenRun, Workset, run_of, strand_of
from ensue.machine import messages
from ensue.machine.advance import advance
from ensue.machine.messages import Command, Completed, Elapsed, Failed, Halt, Signal, Start
from ensue.machine.state import Run, Strand
from ensue.store.ids import new_id, next_rank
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

    def signal(self, run: OpenRun, signal: Signal) -> None:
        """Advance a run. Its commands are carried out by `drive`."""
        plan, root, now = self.workset.plan(run), run.row.root_id, self.services.clock.now
        started = now()
        deadline = started + _MILLISECONDS_PER_RUN - self._spent[root]

        def may_go_on() -> bool:
            self._moves[root] += 1
            return not self.cautious and self._moves[root] <= _MOVES_PER_RUN and now() < deadline

        self._commands += ((run, command) for command in advance(plan, run.state, signal, self.tx.now, may_go_on))
        self._spent[root] += now() - started

    def drive(self) -> None:
        while self._commands:
            self._carry_out(*self._commands.popleft())

    def start(self, row: RunRow, run: Run, payload: dict[str, Any]) -> None:
        opened = self.workset.create(row, run)
        # A run that is waited for takes no place, or a caller could wait on its own automation's cap for ever.
        queued = self.workset.plan(opened).max_runs is not None and row.caller is None
        if queued:
            target = f"{RUNS}{row.workspace_id}:{row.automation_id}"
            when = self.tx.now, next_rank()
            self.workset.save_due(
                Due(row.workspace_id, _place_id(row), row.id, opened.lane(target), "ready", *when, target=target)
            )
        self.signal(opened, Start(payload, queued))

    def let_in(self, place: Due) -> None:
        """A queued run has been given its place."""
        run, _ = self.open(place)
        if not run.state.run.ended:
            place.state = "active"
            self.workset.save_due(place)
            self.signal(run, Elapsed(run.row.id))

    def open(self, due: Due) -> tuple[OpenRun, Strand | None]:
        """The run and strand that a due row is for, once any event that ends the run has been heard."""
        run = self.workset.run(due.workspace_id, run_of(due.id))
        self._hear_exits(run)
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

    def _hear_exits(self, run: OpenRun) -> None:
        if run.exits_checked:
            return
        run.exits_checked = True
        if run.row.caller:
            self._hear_exits(self.workset.run(run.row.workspace_id, run_of(run.row.caller)))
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
                self._call(run, command)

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

    def _call(self, run: OpenRun, command: messages.CallRun) -> None:
        caller, strand, name = run.row, command.strand, command.automation
        automation = self.services.registry.by_name(caller.workspace_id, name)
        if automation is None or automation.status != "active" or automation.version is None:
            self.signal(run, Failed(strand.id, f"there is no active automation named '{name}' to call"))
            return
        if caller.call_depth >= MAX_CALL_DEPTH:
            self.signal(run, Failed(strand.id, f"calling '{name}' would pass the limit of {MAX_CALL_DEPTH} calls deep"))
            return
        plan = self.services.registry.plan(self.tx, caller.workspace_id, automation.id, automation.version)
        inputs = {field.name: field.default for field in plan.inputs if not field.required} | command.inputs
        is_closed = bool(plan.inputs) and strand.recovering is None
        absent = [field.name for field in plan.inputs if field.type == "any" and field.name not in inputs]
        if found := [f"'{name}' is required" for name in absent] + problems(plan.inputs, inputs, closed=is_closed):
            self.signal(run, Failed(strand.id, f"the inputs for '{name}' are not valid: {'; '.join(found)}"))
            return
        run_id = new_id("run")
        row = RunRow(
            workspace_id=caller.workspace_id,
            id=run_id,
            automation_id=automation.id,
            version=automation.version,
            root_id=caller.root_id if command.wait else run_id,
            caller=strand.id if command.wait else None,
            call_depth=caller.call_depth + 1,
            event_seq=caller.event_seq,
            event_id=caller.event_id,
            contact_id=caller.contact_id,
            account_id=caller.account_id,
            location_id=caller.location_id,
            cause=caller.id,
            depth=caller.depth,
            started_at=self.tx.now,
        )
        self.start(row, Run(strand.mark, plan.triggers[0].key if plan.triggers else None), inputs)
        if command.wait:
            strand.called = run_id
        else:
            self.signal(run, Completed(strand.id, {"run_id": run_id}))

    def _finished(self, run: OpenRun, command: messages.Finished) -> None:
        row, ended = run.row, run.state.run
        listening.stop(self, run, listening.exit_listener(run), ended.exits)
        if ended.capped and (place := self.workset.due(row.workspace_id, _place_id(row))):
            self.workset.finish_due(place)
        self.tally.runs.append((row, ended))
        if row.caller is None:
            return
        caller = self.workset.run(row.workspace_id, run_of(row.caller))
        self._hear_exits(caller)
        strand = caller.state.strand(row.caller)
        if strand is None or strand.called != row.id:
            return
        if ended.ended == "success":
            self.signal(caller, Completed(strand.id, {**(ended.output or {}), "run_id": row.id}, mark=command.mark))
        else:
            name = self.services.registry.name_of(row.workspace_id, row.automation_id)
            why = f"failed: {ended.error['message']}" if ended.error else f"was halted: {ended.reason}"
            self.signal(caller, Failed(strand.id, f"'{name}' ({row.id}) {why}", (ended.error or {}).get("status")))


def _place_id(row: RunRow) -> str:
    return f"{row.id}/!place"
