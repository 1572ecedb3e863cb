"""The plan: what both forms of a document compile to, and all that the machine needs to run one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ensue.catalog.declarations import Action, TriggerKind
from ensue.catalog.fields import Field
from ensue.language.conditions import Condition
from ensue.language.expressions import Expression
from ensue.language.schedules import Schedule
from ensue.language.templates import Template

MAX_ITEMS = 100_000
MAX_CALL_DEPTH = 16
EMAIL_FIELDS = ("sent", "delivered", "opened", "clicked", "bounced", "complained")
RECORD_NAMES = ("contact", "account", "invoice", "estimate", "job", "lead", "review", "location")


@dataclass(frozen=True, slots=True)
class Path:
    """A way out of a step. `to` is None where the run, or the enclosing body, ends."""

    to: str | None
    condition: Condition | None = None


# The first path whose condition holds is taken. One without a condition comes last; if none is taken, the body ends.
Paths = tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Listen:
    """Which events a wait or an `exit_on` entry counts."""

    event_name: str
    match: Mapping[str, Expression] | None = None  # payload field (a dot path) to the value it must have
    condition: Condition | None = None  # bare names and `event.` read the arriving payload


@dataclass(frozen=True, slots=True)
class OnError:
    mode: Literal["stop", "continue", "continue_non_critical", "call"] = "stop"
    subroutine: str | None = None

    def passes_over(self, error: Mapping[str, Any]) -> bool:
        """A non-critical error is an answer of 400 or above, other than 404."""
        status = error.get("status") or 0
        return self.mode == "continue" or (self.mode == "continue_non_critical" and status >= 400 and status != 404)


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    key: str
    type: str
    next: Paths = ()
    loops: tuple[str, ...] = ()  # keys of the enclosing for_each and do_until steps, outermost first
    within: tuple[tuple[str, int], ...] = ()  # every enclosing step, with the number of the body that holds this one
    on_error: OnError = OnError()
    # Each given parameter, and each default, as a template, with the field that checks its rendered value.
    inputs: tuple[tuple[Field, Template], ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Trigger(Step):
    kind: TriggerKind | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # of that kind, with their defaults
    event_name: str | None = None
    schedule: Schedule | None = None
    condition: Condition | None = None
    once_per: tuple[str, ...] | None = None
    offset: int | None = None  # in days, for a deadline's event
    offset_field: str | None = None  # where the payload says which offset it is for

    def hears(self, event_name: str, payload: Mapping[str, Any]) -> bool:
        return event_name == self.event_name and (
            self.offset_field is None or payload.get(self.offset_field) in (None, self.offset)
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionStep(Step):
    action: Action


@dataclass(frozen=True, slots=True, kw_only=True)
class Bulk(ActionStep):
    """Its action names the items, and `body` is the key of the `BulkItem` that is done for each."""

    body: str


@dataclass(frozen=True, slots=True, kw_only=True)
class BulkItem(ActionStep):
    """No document has it: the compiler adds one to each `Bulk`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConditionStep(Step):
    """With a `condition`, leaves by `met` or `not_met`. Without one, it only splits by the conditions on `next`."""

    condition: Condition | None = None
    met: Paths = ()
    not_met: Paths = ()
    reads_email: bool = False  # `email` is then how a mail fared, and not a payload field
    email_step: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Split(Step):
    """Inputs: `weights`, `within`. Each variant is the name of its paths."""

    goal: str | None = None
    a: Paths = ()
    b: Paths = ()
    c: Paths = ()
    d: Paths = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Digest(Step):
    """Inputs: `window`, and where given `key` and `item`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Delay(Step):
    """Inputs: `duration`, or for a snooze, `until`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SetVariable(Step):
    """Inputs: `name`, `value`, `operation`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitForLatch(Step):
    """Inputs: `latch`, `scope`, `timeout`, `allow_failures`."""

    received: Paths = ()
    timed_out: Paths = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitForAnswer(Step):
    """An approval or a form. Inputs: `title`, `description`, `timeout`, and a form's `fields`.

    `received` is also an approval's yes. An outcome whose paths are None stops, as a `stop` step does.
    """

    received: Paths = ()
    rejected: Paths | None = None
    timed_out: Paths | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitForEvent(Step):
    """Inputs: `timeout`."""

    listens: tuple[Listen, ...]  # the first event that any of them counts ends the wait
    since_trigger: bool = False
    received: Paths = ()
    timed_out: Paths = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class ForEach(Step):
    """Inputs: `items`, `wait`, `max_parallel`."""

    body: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class DoUntil(Step):
    """Inputs: `interval` and `max_iterations`, where given. The source is a step of its own, inside the loop."""

    body: str | None
    until: Condition | None = None
    source: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Parallel(Step):
    """Also a `group`, which is one branch."""

    branches: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Stop(Step):
    """Inputs: `reason`, where given."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Call(Step):
    """Inputs: `automation`, `inputs`, `wait`, and where given `latch` and `latch_scope`."""


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    steps: Mapping[str, Step]  # every step at any depth, triggers included
    triggers: tuple[Trigger, ...] = ()
    entry: str | None = None  # a subroutine's first step
    exit_on: tuple[Listen, ...] = ()
    inputs: tuple[Field, ...] = ()
    outputs: Mapping[str, Template] = field(default_factory=dict)
    max_runs: int | None = None
    stores_data: bool = True
    location: str | None = None
