"""Actions, events and gates are declared once; validation, the schema and the engine all read these."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from ensue.catalog.fields import Field
from ensue.catalog.outcomes import Effect

ActionKind = Literal["pure", "local", "repeatable", "once"]

# Every message, charge and cancellation takes this.
EVEN_IF_SETTLED = Field(
    "even_if_settled", "boolean", "Go ahead although the invoice that started the run is paid or void."
)


@dataclass(frozen=True, slots=True)
class Action:
    """A step type that does work. Handlers are import paths, so that validating imports none of them.

    `pure` and `local`: `handler(context, inputs)` gives the outputs, inside the step's transaction.
    `repeatable` and `once`: `handler(context, inputs)` fixes an `Effect`, and `await sender(call)` makes each attempt.
    """

    name: str
    description: str
    kind: ActionKind
    handler: str
    sender: str | None = None
    recorder: str | None = None  # `recorder(context, effect, status)` commits with the effect's final result
    parameters: tuple[Field, ...] = ()
    outputs: tuple[Field, ...] = ()
    open_outputs: bool = False  # it has outputs beyond those declared
    may_stop: bool = False  # an output `stop: True` ends the run, or this item, as a `stop` step does
    is_task: bool = True  # each success counts as one task
    is_harmless: bool = False  # it changes nothing outside its run, so a test run does it for real
    # An automation with a `location` may use it: its handler, run under that scope, reaches nothing beyond it.
    by_location: bool = False
    ready: str | None = None  # `ready(readiness)` gives the reasons against turning it on
    # Whether a step with these inputs is stored sealed and shown as hidden. An output `concealed: True` asks the same.
    conceals: Callable[[dict[str, Any]], bool] | None = None
    one_of: tuple[tuple[str, ...], ...] = ()  # of each group of parameters, at least one must be given
    only_one: bool = False  # and no more than one
    tags: frozenset[str] = frozenset()  # what gates select by: "message", "mail", "charge" or "cancellation"
    # A `local` action that goes on to do this one many times. Its handler gives a `Batch`.
    each: "Action | None" = None
    redact: Callable[[dict[str, Any]], dict[str, Any]] | None = None  # hides secrets in the inputs that are shown


DAYS_BEFORE, DAYS_AFTER = "days_before", "days_after"


@dataclass(frozen=True, slots=True)
class Offset:
    """The trigger's setting that says on which day a deadline's event is wanted."""

    setting: str
    minimum: int
    default: int

    @property
    def in_payload(self) -> str:
        return "daysBefore" if self.setting == DAYS_BEFORE else "daysAfter"


@dataclass(frozen=True, slots=True)
class Event:
    """An event whose payload is known. Any other name may be sent too, with any payload."""

    name: str
    description: str
    payload: tuple[Field, ...] = ()
    once_scope: Callable[[Mapping[str, Any]], Any] | None = None  # from the payload: what `once_per` counts within
    chases: Callable[[Mapping[str, Any]], str | None] | None = None  # from the payload: the unpaid invoice, if any
    screen: str | None = None  # `screen(tx, event)` gives the reason, if any, why this one starts no run
    record: str | None = None  # the kind of record that its first field names
    standing: str | None = None  # `standing(event_name, fields)` gives the reason against enrolling a record by hand
    offset: Offset | None = None
    is_open: bool = False  # senders use this name too, with fields of their own
    instead: str | None = None  # it cannot be posted; this says what to do


@dataclass(frozen=True, slots=True)
class RecordKind:
    """Records that a business keeps current. `core/happenings.py` says what each hook is given."""

    name: str
    description: str
    fields: tuple[Field, ...]
    computed: tuple[Field, ...] = ()  # what `view` adds
    complete: str | None = None
    view: str | None = None
    in_run: str | None = None  # `in_run(tx, services, run_row, read)` gives what a run sees, where that is more


@dataclass(frozen=True, slots=True)
class Watcher:
    """Derives events from the records of one kind: from their `changes`, and from their `deadlines`."""

    kind: str
    events: tuple[str, ...] = ()  # those that its deadlines stand for
    changes: str | None = None
    deadlines: str | None = None
    statuses: tuple[str, ...] = ()  # only records in these can have such a deadline; none means any


@dataclass(frozen=True, slots=True)
class TriggerKind:
    """A way to start runs besides an event or a schedule. A trigger chooses it with `config: {<name>: {settings}}`."""

    name: str
    description: str
    settings: tuple[Field, ...] = ()
    payload: tuple[Field, ...] | None = None  # None where it may hold anything
    payload_setting: str | None = None  # or the setting whose keys are the payload's fields
    outputs: tuple[str, ...] = ()  # the document must declare these `outputs`
    keeps: bool = False  # what arrives while the automation is off is kept, and runs in order once it is on
    answers: bool = False  # someone waits for the run's output
    check: Callable[[dict[str, Any]], object] | None = None  # raises ValueError for settings that do not go together
    # `arm(tx, automation, triggers)` runs whenever an automation is saved or switched, with its triggers of this kind
    # that are then live: none if it is off.
    arm: str | None = None


@dataclass(frozen=True, slots=True)
class Gate:
    """A check before every attempt at an effect: `handler(context, effect)` gives a `Ruling`, or None for go."""

    name: str
    handler: str
    order: int
    tags: tuple[str, ...]  # the actions with any of these pass it
    gives_way: bool = False  # to a person's "send now"
    # `counter(context, effect, goes)` commits with each attempt's intent, and with `goes=False` if the step is skipped.
    counter: str | None = None


@dataclass(frozen=True, slots=True)
class ConnectionKind:
    """The settings with which an outside service is reached. All are encrypted; only the `shown` ones are read back."""

    name: str
    description: str
    settings: tuple[Field, ...]
    shown: tuple[str, ...] = ()
    check: str | None = None  # `await check(engine, connection, settings)` says what it reached, or raises a `Fault`
    arm: str | None = None  # `arm(tx, connection, is_removed)` commits whenever one is saved, mended or removed
    simulated: str | None = None  # `simulated(settings)` gives, by URL, the body with which a scenario answers 200
    validate: str | None = None  # `validate(tx, workspace_id, settings)` refuses settings that do not go together


@dataclass(frozen=True, slots=True)
class Feature:
    """All that one area adds to the catalog."""

    actions: tuple[Action, ...] = ()
    events: tuple[Event, ...] = ()
    triggers: tuple[TriggerKind, ...] = ()
    gates: tuple[Gate, ...] = ()
    connections: tuple[ConnectionKind, ...] = ()
    records: tuple[RecordKind, ...] = ()
    watchers: tuple[Watcher, ...] = ()
    sweepers: tuple[str, ...] = ()  # import paths of what retention runs for its tables
    # `eraser(tx, services, contact)` removes what it holds of a contact, and gives the runs that wrote to it.
    erasers: tuple[str, ...] = ()
    # By name in a scenario: `handler(tx, actor, services, fields)`. Each is a timeline item, and its plural a list.
    scenario_items: Mapping[str, str] = field(default_factory=dict)
    engagement: str | None = None  # `engagement(tx, run_row, step_key or None)` gives what `email.*` reads
    record_hooks: tuple[str, ...] = ()  # `hook(keyring, tx, actor, before, after)` commits with each change to a record
    timelines: tuple[str, ...] = ()  # sources of `why`: see `automations/why/entries.py`
    duties: tuple[str, ...] = ()  # `await duty(engine)` runs once a minute in each process, and never in a scenario


@dataclass(frozen=True, slots=True, eq=False)
class Catalog:
    actions: Mapping[str, Action] = field(default_factory=dict)
    events: Mapping[str, Event] = field(default_factory=dict)
    gates: tuple[Gate, ...] = ()
    connections: Mapping[str, ConnectionKind] = field(default_factory=dict)
    sweepers: tuple[str, ...] = ()
    triggers: Mapping[str, TriggerKind] = field(default_factory=dict)
    erasers: tuple[str, ...] = ()
    scenario_items: Mapping[str, str] = field(default_factory=dict)
    engagement: str | None = None
    record_hooks: tuple[str, ...] = ()
    records: Mapping[str, RecordKind] = field(default_factory=dict)
    watchers: tuple[Watcher, ...] = ()
    timelines: tuple[str, ...] = ()
    duties: tuple[str, ...] = ()

    def action(self, name: str) -> Action:
        """Also one that no document can name, because only a bulk action does it."""
        return self.actions.get(name) or next(a.each for a in self.actions.values() if a.each and a.each.name == name)

    def carrier(self, action: Action, effect: Effect) -> Action:
        return self.actions[effect.goes_as] if effect.goes_as else action

    @classmethod
    def of(cls, features: Iterable[Feature]) -> "Catalog":
        features = list(features)
        return cls(
            {action.name: action for feature in features for action in feature.actions},
            {event.name: event for feature in features for event in feature.events},
            tuple(sorted((gate for feature in features for gate in feature.gates), key=lambda gate: gate.order)),
            {kind.name: kind for feature in features for kind in feature.connections},
            tuple(sweeper for feature in features for sweeper in feature.sweepers),
            {kind.name: kind for feature in features for kind in feature.triggers},
            tuple(eraser for feature in features for eraser in feature.erasers),
            {name: handler for feature in features for name, handler in feature.scenario_items.items()},
            next((feature.engagement for feature in features if feature.engagement), None),
            tuple(hook for feature in features for hook in feature.record_hooks),
            {kind.name: kind for feature in features for kind in feature.records},
            tuple(watcher for feature in features for watcher in feature.watchers),
            timelines=tuple(source for feature in features for source in feature.timelines),
            duties=tuple(duty for feature in features for duty in feature.duties),
        )


@cache
def resolve(import_path: str) -> Any:
    return pkgutil.resolve_name(import_path)
