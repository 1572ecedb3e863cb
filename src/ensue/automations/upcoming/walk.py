"""Runs the real machine forward on a copy of a run. It stands in for the driver: time jumps, and nothing is done."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from msgspec.structs import replace

from ensue.automations.kinds import kind_of
from ensue.automations.upcoming import preview, trail
from ensue.automations.upcoming.entries import State, details, entry_id
from ensue.automations.upcoming.preview import Preview
from ensue.automations.upcoming.sight import MOST_STRANDS, Sight, Stored
from ensue.automations.upcoming.trail import Foreseen, Fork, Passed, Route
from ensue.catalog.declarations import Action
from ensue.definition.plan import MAX_CALL_DEPTH, Delay, Plan
from ensue.engine.context import Context
from ensue.engine.effects import effect_of, is_on_its_way
from ensue.language.instants import format_instant
from ensue.machine import messages
from ensue.machine.advance import advance
from ensue.machine.messages import Command, Completed, Elapsed, Failed, Signal, Start
from ensue.machine.state import Guesses, Place, Run, RunState, Strand, target_of
from ensue.store.scope import of_location
from ensue.store.tables import Due, RunRow

_MOST_MOVES = 1000
_OTHER_ENDS = {"wait_for_approval": ("received", "rejected")}


@dataclass(slots=True)
class _Copy:
    row: RunRow  # of a run that is yet to be called: with its caller's id
    plan: Plan
    state: RunState
    prefix: str  # of its entries' ids
    route: Route = ()
    caller: "tuple[_Copy, str] | None" = None
    exits: tuple[str, ...] = ()
    noted: set[Place] = field(default_factory=set)


class Walk:
    """One way through. Unless `force` says otherwise, waits time out and conditions read the data as it stands."""

    def __init__(self, sight: Sight, stored: Stored, until: int, force: Mapping[Fork, str]) -> None:
        self.found: dict[str, Foreseen] = {}
        self.passed: list[Passed] = []
        self.lost: str | None = None  # why the run could not be followed to the end of the period
        self._sight, self._force, self._now, self._moves = sight, force, sight.now, 0
        self._agenda: list[tuple[int, int, Callable[[], None]]] = []
        self._turns = count()
        self._resume(self._copy(stored.row, sight.state(stored.row), entry_id(stored.row.id, "")), stored)
        while self._agenda and self._agenda[0][0] <= until and self._moves <= _MOST_MOVES:
            self._now, _, move = heapq.heappop(self._agenda)
            move()
        if self._moves > _MOST_MOVES:
            self.lost = f"only its next {_MOST_MOVES:,} moves were followed"
        sight.moves += self._moves + 1

    def _copy(self, row: RunRow, state: RunState, prefix: str, via: tuple[_Copy, Strand] | None = None) -> _Copy:
        plan = self._sight.plan(row)
        state.guesses = Guesses({step: branch for (name, step), branch in self._force.items() if name == plan.name})
        copy = _Copy(row, plan, state, prefix, exits=tuple(listen.event_name for listen in plan.exit_on))
        if via:
            caller, strand = via
            copy.route, copy.caller = self._route(caller, strand.place), (caller, strand.id)
            copy.exits += caller.exits
        return copy

    def _resume(self, copy: _Copy, stored: Stored) -> None:
        strands = self._sight.strands(copy.state)
        if len(strands) > MOST_STRANDS:
            self.lost = f"only {MOST_STRANDS} of its items were followed"
        for strand in strands:
            due = stored.dues.get(strand.id)
            if called := stored.called.get(strand.called or ""):
                state, prefix = self._sight.state(called.row), entry_id(called.row.id, "")
                self._resume(self._copy(called.row, state, prefix, (copy, strand)), called)
            elif strand.waiting == "queue":
                self._pass(copy, strand.place, "wait", "an earlier run making room")
                self._later(self._now, copy, Elapsed(strand.id))
            elif due and due.action:
                self._queued(copy, strand, due)
            elif due:
                self._sleep(copy, strand, due.due_at)

    def _later(self, at: int, copy: _Copy, signal: Signal) -> None:
        move: Callable[[], None] = partial(self._signal, copy, signal)
        heapq.heappush(self._agenda, (max(at, self._now), next(self._turns), move))

    def _may_go_on(self) -> bool:
        self._moves += 1
        return self._moves <= _MOST_MOVES

    def _signal(self, copy: _Copy, signal: Signal) -> None:
        tx = self._sight.tx
        tx.now = self._now
        with tx.within(of_location(copy.plan.location)):
            commands = advance(copy.plan, copy.state, signal, self._now, self._may_go_on)
        for place, record in copy.state.records.items():
            if place not in copy.noted and record.outputs is not None and place[0] in copy.plan.steps:
                copy.noted.add(place)
                for words, others in trail.choices(copy.state, copy.plan.steps[place[0]], record.outputs):
                    self._pass(copy, place, "choice", words).others = tuple(others)
        for command in commands:
            self._carry_out(copy, command)

    def _carry_out(self, copy: _Copy, command: Command) -> None:
        match command:
            case messages.Finished():
                self._finished(copy)
            case messages.Release() | messages.ListenForExit():
                pass
            case _ if copy.state.strands[command.strand.id] is None or command.strand.waiting is None:
                pass
            case messages.Sleep():
                self._sleep(copy, command.strand, command.until)
            case messages.Listen():
                self._sleep(copy, command.strand, command.strand.until or self._now)
            case messages.Perform():
                with self._sight.tx.within(of_location(copy.plan.location)):
                    context = self._context(copy, command.strand, command.action)
                    seen = preview.prepare(context, command.action, command.inputs)
                self._act(copy, command.strand, command.action, seen, "ahead")
            case messages.CallRun():
                self._call(copy, command)
            case messages.Assign():
                self._later(self._now, copy, Completed(command.strand.id, {"variant": command.variant}))
            case messages.Gather():
                self._later(self._now, copy, Completed(command.strand.id, {"closes": command.closes}))
            case messages.Collect():
                self._pass(copy, command.strand.place, "wait", "this run being the one that sends the digest")
                self._later(self._now, copy, Completed(command.strand.id, {"items": [self._gap(copy)]}))

    def _sleep(self, copy: _Copy, strand: Strand, until: int) -> None:
        step, signal = copy.plan.steps[strand.step or ""], None
        if strand.waiting in ("event", "answer"):
            taken = self._force.get((copy.plan.name, step.key), "timed_out")
            words, either_way = trail.wait_words(step, taken, format_instant(until))
            passed = self._pass(copy, strand.place, "wait", words)
            passed.either_way, passed.others = either_way, _OTHER_ENDS.get(step.type, ("received",))
            if taken != "timed_out":
                answer = {"approved": taken == "received", "values": self._gap(copy)}
                signal = Completed(strand.id, answer) if strand.waiting == "answer" else None
        elif strand.waiting == "timer":
            self._pass(copy, strand.place, "delay" if isinstance(step, Delay) else "wait")
        elif strand.waiting in ("data", "postponed"):
            self._pass(copy, strand.place, "wait", f"this being over: {strand.reason}")
        self._later(until, copy, signal or Elapsed(strand.id))

    def _queued(self, copy: _Copy, strand: Strand, due: Due) -> None:
        action, effect = self._sight.services.catalog.action(due.action or ""), effect_of(due)
        if is_on_its_way(due):
            self._later(self._now, copy, Completed(strand.id, self._gap(copy)))
        elif due.hold:
            seen = Preview(self._now, effect, needs=[f"a hold being lifted: {strand.reason}"])
            self._act(copy, strand, action, seen, "held")
        else:
            is_deferred = due.state == "asleep" and due.due_at > self._now
            seen = Preview(due.due_at if is_deferred else self._now, effect)
            self._act(copy, strand, action, seen, "deferred" if is_deferred else "queued")

    def _act(self, copy: _Copy, strand: Strand, action: Action, seen: Preview, state: State) -> None:
        run, place = copy.state.run, strand.place
        carrier = self._sight.services.catalog.carrier(action, seen.effect) if seen.effect else action
        kind = kind_of(carrier)
        if kind and seen.effect and state != "held":
            preview.consult_gates(self._context(copy, strand, action), action, seen.effect, seen)
        is_undecided = seen.effect is None and action.tags == {"message"} and action.sender is None
        if seen.outputs is None and (kind or is_undecided):
            state = "skipped" if run.is_ordered(place, "skip") else "held" if run.is_ordered(place, "hold") else state
            route = self._route(copy, place)
            before = [each for each in self.passed if each.is_before(route)]
            needs = seen.needs + self._standing_needs(copy, place, kind, state)
            shown = details(seen.effect) if seen.effect and not run.private else {}
            found = Foreseen(
                copy.prefix + target_of(place), seen.at, kind, state, copy.row, route, before, needs, shown
            )
            self.found[found.id] = found
            if state not in ("skipped", "held"):
                self._pass(copy, place, "effect")
        if state == "held":
            self._pass(copy, place, "hold", f"the hold on '{place[0]}' being lifted")
        outputs = self._gap(copy) if seen.outputs is None else seen.outputs
        self._later(self._now if state == "skipped" else seen.at, copy, Completed(strand.id, outputs))

    def _standing_needs(self, copy: _Copy, place: Place, kind: str | None, state: State) -> list[str]:
        inputs, run = copy.state.inputs(place) or {}, copy.state.run
        needs = [f"no '{name}' event ending the run first" for name in dict.fromkeys(copy.exits)]
        if invoice := inputs.get("invoiceId") or (None if inputs.get("even_if_settled") else run.chases):
            needs.append(f"the invoice '{invoice}' staying unpaid")
        if (order := run.order_for(place)) and order.action == "hold":
            needs.append(f"the hold by {order.by} being lifted")
        if state == "ahead" and self._sight.engaged & {(kind, ""), (kind, copy.row.automation_id)}:
            needs.append(f"the brake on {kind} being released")
        return needs

    def _call(self, caller: _Copy, command: messages.CallRun) -> None:
        strand, automation, run = command.strand, self._sight.automation(command.automation), caller.state.run
        if automation is None or automation.version is None or len(caller.route) >= MAX_CALL_DEPTH:
            self._later(self._now, caller, Failed(strand.id, f"'{command.automation}' cannot be called"))
            return
        row = replace(caller.row, automation_id=automation.id, version=automation.version)
        plan = self._sight.plan(row)
        header = Run(strand.mark, plan.triggers[0].key if plan.triggers else None, chases=run.chases, unseen=run.unseen)
        header.private, header.orders = run.private or not plan.stores_data, run.orders_within(strand.place)
        prefix = f"{caller.prefix}{target_of(strand.place)}~"
        called = self._copy(row, self._sight.state(row, header), prefix, (caller, strand))
        if caller.state.guesses and called.state.guesses:
            called.state.guesses.has_gaps = caller.state.guesses.has_gaps
        defaults = {each.name: each.default for each in plan.inputs if not each.required}
        self._later(self._now, called, Start(defaults | command.inputs))
        if not command.wait:
            called.caller = None
            self._later(self._now, caller, Completed(strand.id, self._gap(caller)))

    def _finished(self, copy: _Copy) -> None:
        if error := copy.state.run.error:
            self.lost = f"what follows '{error['step']}' cannot be worked out yet"
        elif copy.caller:
            caller, strand_id = copy.caller
            self._later(self._now, caller, Completed(strand_id, self._gap(caller) | (copy.state.run.output or {})))

    def _gap(self, copy: _Copy) -> dict[str, Any]:
        """Outputs that cannot be known yet."""
        if copy.state.guesses:
            copy.state.guesses.has_gaps = True
        return {}

    def _pass(self, copy: _Copy, place: Place, what: trail.What, words: str | None = None) -> Passed:
        self.passed.append(Passed(self._route(copy, place), copy.prefix + target_of(place), self._now, what, words))
        return self.passed[-1]

    def _route(self, copy: _Copy, place: Place) -> Route:
        return *copy.route, (copy.plan, place)

    def _context(self, copy: _Copy, strand: Strand, action: Action) -> Context:
        self._sight.tx.now = self._now
        return Context(self._sight.tx, self._sight.services, copy.row, copy.state, strand.place, action)
