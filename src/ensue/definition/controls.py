"""The control steps, each declared once. A new one is a declaration here and a builder in `builders.py`."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from ensue.catalog.declarations import DAYS_AFTER, DAYS_BEFORE, Action, Catalog
from ensue.catalog.fields import Field
from ensue.catalog.forms import check_form_fields
from ensue.definition.grammar import (
    CONDITION,
    CONDITION_FORMS,
    EVENT_NAME,
    MATCH,
    Setting,
    check_dot_path,
    check_event_name,
    check_name,
    list_of,
    ref,
)
from ensue.definition.plan import MAX_ITEMS
from ensue.language.instants import check_zone, parse_local_time


@dataclass(frozen=True, slots=True)
class Arm:
    """One outcome of a branching step."""

    name: str  # the nested list, in list form
    connection: str  # the connection's type, in graph form


@dataclass(frozen=True, slots=True)
class Control:
    name: str
    description: str
    parameters: tuple[Field, ...] = ()
    outputs: tuple[str, ...] | None = ()  # None where any name may be read
    one_of: tuple[tuple[str, ...], ...] = ()
    arms: tuple[Arm, ...] = ()
    body: Literal["steps", "branches"] | None = None
    loop_names: tuple[str, ...] = ()  # what the steps inside it can read; only a loop has any


def _check_item_count(items: list[Any]) -> None:
    if len(items) > MAX_ITEMS:
        raise ValueError(f"it has {len(items):,} items, and the limit is {MAX_ITEMS:,}")


def _check_time(text: str) -> None:
    parse_local_time(text, "UTC")


def _check_variable(name: str) -> None:
    if not (name.isascii() and name.isidentifier() and len(name) <= 100):
        raise ValueError("a variable's name is a letter, then letters, digits and '_'")


def _check_weights(weights: dict[str, Any]) -> None:
    are_shares = all(type(weight) is int and weight >= 0 for weight in weights.values())
    if not are_shares or not any(weights.values()) or not weights.keys() <= {arm.name for arm in VARIANTS}:
        raise ValueError(
            "give a whole number for each of the variants a, b, c and d that is used, as in {a: 90, b: 10}"
        )


VARIANTS = tuple(Arm(name, name) for name in "abcd")
_EVENTS = list_of({"anyOf": [{"type": "string"}, ref("exit")]})
APPROVED, REJECTED = Arm("approved", "approved"), Arm("rejected", "rejected")
THEN, ELSE = Arm("then", "condition_met"), Arm("else", "condition_not_met")
RECEIVED, TIMED_OUT = Arm("received", "event_received"), Arm("timed_out", "timeout")

TRIGGER = Control(
    "trigger",
    "Starts a run on an event or a schedule.",
    (
        replace(EVENT_NAME, required=False),
        Setting("schedule", "any", "A calendar or an interval.", schema=ref("schedule")),
        Setting("timezone", "string", "The schedule's time zone, such as Europe/London.", check=check_zone),
        *CONDITION_FORMS,
        Setting("once_per", "string", "A payload field; each of its values starts one run.", check=check_dot_path),
        Setting(DAYS_BEFORE, "integer", "For estimate.expiring and invoice.due.", minimum=0, maximum=365),
        Setting(DAYS_AFTER, "integer", "For invoice.overdue.", minimum=0, maximum=365),
    ),
    outputs=None,
    one_of=(("event_name", "schedule"),),
)
CONDITION_STEP = Control(
    "condition",
    "Chooses a branch.",
    (*CONDITION_FORMS, Setting("email_step", "string", "The step whose mail `email.*` is about; else the latest.")),
    outputs=("result", "values", "absent", "note"),
    arms=(THEN, ELSE),
)
DELAY = Control(
    "delay",
    "Pauses the run.",
    (
        Field("duration", "duration", "How long to pause, such as 3 days.", required=True),
        Setting("unit", "string", "The unit, where `duration` is a number."),
    ),
    outputs=("until",),
)
WAIT_FOR_EVENT = Control(
    "wait_for_event",
    "Pauses the run until an event arrives or the time is up.",
    (
        replace(EVENT_NAME, required=False),
        Setting("events", "array", "Several to take the first of: names, or objects like this config.", schema=_EVENTS),
        MATCH,
        CONDITION,
        Field("timeout", "duration", "How long to wait.", default="7 days"),
        Setting("since", "string", "From when events count.", default="step", choices=("step", "trigger")),
    ),
    outputs=None,
    one_of=(("event_name", "events"),),
    arms=(RECEIVED, TIMED_OUT),
)
SNOOZE = Control(
    "snooze",
    "Pauses the run until a time.",
    (
        Field(
            "until", "string", "A time, or a date; without an offset, in the subject's zone.", True, check=_check_time
        ),
    ),
    outputs=("until",),
)
_QUESTION = (
    Field("title", "string", "The heading of the page.", required=True),
    Field("description", "string", "What the person needs to know."),
    Field("timeout", "duration", "How long to wait.", default="7 days"),
)
WAIT_FOR_APPROVAL = Control(
    "wait_for_approval",
    "Pauses the run until a person approves or rejects.",
    _QUESTION,
    outputs=("approved", "comment", "by", "received"),
    arms=(APPROVED, REJECTED, TIMED_OUT),
)
WAIT_FOR_FORM = Control(
    "wait_for_form",
    "Pauses the run until a person fills in a form.",
    (*_QUESTION, Field("fields", "array", "What to ask for.", required=True, check=check_form_fields)),
    outputs=("values", "by", "received"),
    arms=(RECEIVED, TIMED_OUT),
)
_LATCH_SCOPE = Field(
    "scope", "string", "Who shares the name.", default="run", choices=("run", "automation", "workspace")
)
WAIT_FOR_LATCH = Control(
    "wait_for_latch",
    "Pauses the run until every run that was started with this latch has ended.",
    (
        Field("latch", "string", "The latch's name.", required=True),
        _LATCH_SCOPE,
        Field("timeout", "duration", "How long to wait.", default="7 days"),
        Field("allow_failures", "boolean", "Go on even if some of the runs did not succeed.", default=False),
    ),
    outputs=("received", "total", "succeeded", "failed", "pending", "results"),
    arms=(RECEIVED, TIMED_OUT),
)
SPLIT = Control(
    "split",
    "Sends each contact down one of up to four branches, and the same one every time.",
    (
        Field("weights", "object", "Each variant's share.", default={"a": 1, "b": 1}, check=_check_weights),
        Setting("goal", "string", "The event that counts as a conversion.", check=check_event_name),
        Field("within", "duration", "How soon it must come.", default="30 days"),
    ),
    outputs=("variant",),
    arms=VARIANTS,
)
DIGEST = Control(
    "digest",
    "Gathers the runs that arrive for one subject within a window. One goes on with all their items; the rest stop.",
    (
        Field("window", "duration", "How long to gather, from the first arrival.", required=True),
        Field("key", "any", "Runs with different keys are gathered apart."),
        Field("item", "any", "What this run adds; by default its trigger's payload."),
    ),
    outputs=("items", "count"),
)
SET_VARIABLE = Control(
    "set_variable",
    "Sets a value that later steps of this run read as vars.<name>.",
    (
        Field("name", "string", "The variable's name.", required=True, literal=True, check=_check_variable),
        Field("value", "any", "What to set, add or append."),
        Field("operation", "string", "What to do with it.", default="set", choices=("set", "add", "append")),
    ),
)
FOR_EACH = Control(
    "for_each",
    "Runs its steps once for each item of a list.",
    (
        Field("items", "array", "The list.", required=True, check=_check_item_count),
        Field("wait", "string", "Which items to wait for.", default="all", choices=("all", "first_to_complete")),
        Field("max_parallel", "integer", "How many items may be under way at once.", default=100, minimum=1),
    ),
    outputs=("count", "index"),
    body="steps",
    loop_names=("item", "index"),
)
DO_UNTIL = Control(
    "do_until",
    "Repeats its steps until a condition holds.",
    (
        Setting("until", "any", "The condition that ends the loop, in any form.", schema=ref("condition")),
        Field("interval", "duration", "The pause between rounds."),
        Field("max_iterations", "integer", "The most rounds to run.", minimum=1, maximum=MAX_ITEMS),
        Setting("source", "any", "An action that is run before each check of `until`.", schema=ref("source")),
    ),
    outputs=("iterations", "satisfied"),
    one_of=(("until", "max_iterations"),),
    body="steps",
    loop_names=("index",),
)
PARALLEL = Control("parallel", "Runs several lists of steps side by side, and waits for all.", body="branches")
GROUP = Control("group", "Gathers steps under one key and one `on_error`.", body="steps")
STOP = Control(
    "stop",
    "Ends the run, or this item of a for_each, as a success.",
    (Field("reason", "string", "Why, for the run's record."),),
)
CALL = Control(
    "call",
    "Runs a subroutine.",
    (
        Field("automation", "string", "The subroutine's name.", required=True, check=check_name),
        Field("inputs", "object", "Its inputs, by name."),
        Field("wait", "boolean", "Whether to wait for it to end.", default=True),
        Field("latch", "string", "Start it without waiting, as one of the runs that this latch waits for."),
        replace(_LATCH_SCOPE, name="latch_scope", default=None),
    ),
    outputs=None,
)

CONTROLS = {
    control.name: control
    for control in (
        TRIGGER,
        CONDITION_STEP,
        DELAY,
        WAIT_FOR_EVENT,
        FOR_EACH,
        DO_UNTIL,
        PARALLEL,
        GROUP,
        STOP,
        CALL,
        SNOOZE,
        WAIT_FOR_APPROVAL,
        WAIT_FOR_FORM,
        WAIT_FOR_LATCH,
        SET_VARIABLE,
        SPLIT,
        DIGEST,
    )
}


def step_kinds(catalog: Catalog) -> dict[str, Control | Action]:
    """Every type of step. The catalog's kinds of trigger are further settings of `trigger`."""
    kinds = tuple(
        Setting(kind.name, "object", kind.description, schema=ref(f"trigger.{kind.name}"))
        for kind in catalog.triggers.values()
    )
    one_of = ((*TRIGGER.one_of[0], *catalog.triggers),)
    return {
        **catalog.actions,
        **CONTROLS,
        TRIGGER.name: replace(TRIGGER, parameters=TRIGGER.parameters + kinds, one_of=one_of),
    }


DEFAULT_EXIT = "default"
CONNECTION_TYPE = Setting(
    "type",
    "string",
    "The outcome that it follows.",
    default=DEFAULT_EXIT,
    choices=(DEFAULT_EXIT, *dict.fromkeys(arm.connection for control in CONTROLS.values() for arm in control.arms)),
)
