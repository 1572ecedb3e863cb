"""One call of the machine: the moves that steps make, and the commands that come of them."""

from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ensue.definition.plan import ActionStep, Plan, Step
from ensue.language.durations import parse_duration
from ensue.language.errors import ExpressionError
from ensue.language.values import to_text
from ensue.machine.messages import CallRun, Command, Finished, Release, Sleep
from ensue.machine.scope import Scope
from ensue.machine.state import (
    NOT_YET_KNOWN,
    TRIGGER,
    Departure,
    Mark,
    Place,
    RunState,
    RunStatus,
    StepRecord,
    StepStatus,
    Strand,
    Waiting,
)


class StepError(Exception):
    """The step fails for good."""


class Turn:
    __slots__ = ("agenda", "commands", "now", "plan", "state")

    def __init__(self, plan: Plan, state: RunState, now: int) -> None:
        self.plan = plan
        self.state = state
        self.now = now
        self.commands: list[Command] = []
        self.agenda: deque[Strand] = deque()  # strands with something to do now

    def step_of(self, strand: Strand) -> Step:
        return self.plan.steps[strand.step or ""]

    def scope(self, strand: Strand, step: Step, event: Mapping[str, Any] | None = None) -> Scope:
        return Scope(self.plan, self.state, step.loops, strand.path, strand.item, None, event)

    def after(self, duration: Any, start: int) -> int:
        parsed = parse_duration(duration)
        return parsed.after(start, self.state.history.zone() if parsed.is_calendar else "UTC")

    def open(self, strand: Strand, step: Step) -> dict[str, Any]:
        """Work out a step's inputs and begin its record."""
        inputs: dict[str, Any] = {}
        scope = self.scope(strand, step)
        record = self.record(strand.place, step.type, inputs)
        record.concealed = isinstance(step, ActionStep) and step.action.conceals is not None  # until it can be asked
        for field, template in step.inputs:
            try:
                value = inputs[field.name] = template.render(scope, self.now)
            except ExpressionError as error:
                if self.state.guesses and self.state.guesses.has_gaps and isinstance(step, ActionStep):
                    inputs[field.name] = NOT_YET_KNOWN
                    continue
                raise StepError(f"'{field.name}' could not be worked out: {error}") from error
            if field.type == "string" and type(value) in (int, Decimal):  # as it would be with text around it
                value = inputs[field.name] = to_text(value)
            if not template.is_constant and (problem := field.problem(value)):
                raise StepError(f"'{field.name}' {problem}")
            if value is None and field.default is not None:
                inputs[field.name] = field.default
        if isinstance(step, ActionStep) and step.action.conceals:
            record.concealed = step.action.conceals(inputs)
        return inputs

    def record(self, place: Place, step_type: str, inputs: Any) -> StepRecord:
        run = self.state.run
        run.steps += 1
        record = self.state.records[place] = StepRecord(step_type, "running", run.steps, inputs, None, self.now)
        return record

    def close(self, strand: Strand, step: Step, status: StepStatus, outputs: dict[str, Any]) -> None:
        record = self.state.records.setdefault(strand.place, StepRecord(step.type))
        record.status, record.outputs, record.finished_at = status, outputs, self.now

    def park(self, strand: Strand, waiting: Waiting, until: int | None = None, reason: str | None = None) -> None:
        self.state.set_waiting(strand, waiting)
        strand.until, strand.reason = until, reason

    def sleep(self, strand: Strand, waiting: Waiting, until: int, reason: str | None = None) -> None:
        self.park(strand, waiting, until, reason)
        self.commands.append(Sleep(strand, until))

    def unpark(self, strand: Strand) -> None:
        if strand.waiting is not None:
            self.commands.append(Release(strand.id, strand.waiting, strand.watch, strand.called))
            self.state.set_waiting(strand, None)
            strand.until = strand.reason = strand.watch = strand.called = None

    def complete(
        self, strand: Strand, step: Step, outputs: dict[str, Any], by: str = "next", status: StepStatus = "success"
    ) -> None:
        """Close a step, and have the strand leave it by the paths that `by` names."""
        self.close(strand, step, status, {**outputs, "error": None})
        self.leave(strand, by)

    def earlier_inputs(self, strand: Strand) -> dict[str, Any]:
        """In a run that is walked again, the inputs that this step had before."""
        return (self.state.inputs(strand.place) if self.state.run.replays else None) or {}

    def forced(self, step: Step) -> str | None:
        test = self.state.run.test or self.state.guesses
        return test.force.get(step.key) if test else None

    def assumed(self, step: Step) -> dict[str, Any] | None:
        test = self.state.run.test
        return test.outputs.get(step.key) if test else None

    def leave(self, strand: Strand, by: str = "next") -> None:
        self.unpark(strand)
        self.forget_children(strand)
        if record := self.state.records.get(strand.place):
            record.departure = Departure(by, strand.mark)
        strand.leaving = by
        self.agenda.append(strand)

    def spawn(self, parent: Strand, name: str, first: str | None, path: tuple[int, ...], item: Any) -> None:
        child = Strand(f"{parent.id}/{name}", first, parent.mark, path, item)
        self.state.strands[child.id] = child
        self.agenda.append(child)

    def call(self, command: CallRun) -> None:
        self.park(command.strand, "call", reason=f"waiting for '{command.automation}'")
        self.commands.append(command)

    def call_handler(self, strand: Strand, subroutine: str, error: dict[str, Any], resume: str | None = None) -> None:
        self.unpark(strand)
        self.forget_children(strand)
        strand.recovering = error
        inputs = {"error": error, "step": strand.step, "automation": self.plan.name, "run_id": self.state.id}
        self.call(
            CallRun(strand, subroutine, {**inputs, "trigger": self.state.inputs(TRIGGER)}, wait=True, resume=resume)
        )

    def forget_children(self, strand: Strand) -> None:
        """Cancel whatever still runs in the strand's body."""
        children, strand.children = strand.children, None
        if children is not None:
            if children.live:
                for descendant in self.state.strands_under(strand.id):
                    self._cancel_one(descendant)
            self._forget_items(strand)

    def cancel(self, strand: Strand) -> None:
        self.forget_children(strand)
        self._cancel_one(strand)

    def _cancel_one(self, strand: Strand) -> None:
        if strand.waiting not in (None, "queue", "turn") and not strand.leaving and not strand.recovering:
            self.close(strand, self.step_of(strand), "cancelled", {"error": None})
        if strand.children is not None:
            self._forget_items(strand)
        self.remove(strand)

    def _forget_items(self, strand: Strand) -> None:
        if self.step_of(strand).type == "for_each":
            self.state.new_items[strand.body_id] = None

    def remove(self, strand: Strand) -> None:
        self.unpark(strand)
        self.state.strands[strand.id] = None

    def finish(self, status: RunStatus, mark: Mark | None = None, reason: str | None = None) -> None:
        """End the run, and with it every strand."""
        if root := self.state.strand(self.state.id):
            self.cancel(root)
        run = self.state.run
        run.ended, run.reason = status, reason
        self.commands.append(Finished(mark or run.origin))
