"""A run's state: a header, a strand for each live branch or item, and the records of its steps.

`Run`, `Strand` and what they hold are stored as JSON, so a change to them needs a migration.
"""

from collections.abc import Mapping
from typing import Any, Literal, Protocol, get_args

from msgspec import Struct

RunStatus = Literal["running", "snoozed", "success", "error", "halted", "missed"]
StepStatus = Literal["running", "success", "skipped", "error", "cancelled", "outcome_unknown"]
Waiting = Literal["queue", "turn", "action", "postponed", "timer", "event", "answer", "children", "call", "data"]
Need = Literal["failure", "unknown_outcome"]
Place = tuple[str, str]  # a step's key and its iteration path, such as "2.0"

RUN_STATUSES: tuple[RunStatus, ...] = get_args(RunStatus)
LIVE: tuple[RunStatus, ...] = ("running", "snoozed")
TRIGGER: Place = ("", "")  # the record of what started the run, whichever trigger that was
NOT_YET_KNOWN = "…"  # an action's input, in a run that is walked ahead of time
_BUSY = frozenset({"turn", "action"})


class Mark(Struct, frozen=True, array_like=True):
    """Where the next wait begins: the latest of the trigger, the last delay's due time and the last wait's end."""

    at: int
    seq: int  # events numbered up to here are behind it
    floor: int = 0  # so are events received before this; only timers set it, so clocks need not agree otherwise

    def join(self, other: "Mark") -> "Mark":
        return Mark(max(self.at, other.at), max(self.seq, other.seq), max(self.floor, other.floor))

    def at_timer(self, due: int) -> "Mark":
        return self.join(Mark(due, 0, due))


class Watch(Struct, array_like=True):
    """Correlation keys, and how far their events have been read."""

    keys: list[str]
    seq: int
    floor: int = 0


class Children(Struct, omit_defaults=True):
    """The progress of a step that has a body."""

    total: int | None = None
    width: int = 1
    started: int = 0
    live: int = 0
    race: bool = False
    error: dict[str, Any] | None = None
    interval: Any = None
    in_source: bool = False
    shared: tuple[str, dict[str, Any]] | None = None  # of a bulk action: the parameter that an item is, and the others


class Strand(Struct, omit_defaults=True):
    id: str  # the run's id, then "/key:number" for each body that it is in
    step: str | None
    mark: Mark
    path: tuple[int, ...] = ()
    item: Any = None
    waiting: Waiting | None = None
    until: int | None = None
    reason: str | None = None
    watch: Watch | None = None
    children: Children | None = None
    called: str | None = None  # the run that it waits for
    recovering: dict[str, Any] | None = None  # the error that the called run is handling
    leaving: str | None = None  # the step is done, and the choice among these paths is not yet made
    tries: int = 0

    @property
    def parent_id(self) -> str:
        return self.id.rpartition("/")[0]

    @property
    def number(self) -> int:
        """Which of its parent's items, rounds or branches this is."""
        return int(self.id.rpartition(":")[2])

    @property
    def body_id(self) -> str:
        """What the ids of the strands in its step's body begin with."""
        return f"{self.id}/{self.step}"

    @property
    def place(self) -> Place:
        return self.step or "", path_text(self.path)


class Trial(Struct, omit_defaults=True):
    """What makes a run a test run. It never waits, and unless `real` it changes nothing outside itself."""

    real: bool = False
    force: dict[str, str] = {}  # by step: the branch, or in a graph the next step, to take
    outputs: dict[str, dict[str, Any]] = {}  # by step: outputs to assume in place of doing it
    contact: dict[str, Any] | None = None  # a subject that is not stored


class Move(Struct, frozen=True):
    """A person moved the run on from this version."""

    version: int
    at: int
    by: str


class Order(Struct, frozen=True):
    """What a person has said about one step of a run. The latest for a target stands."""

    target: str  # see `target_of`. For a step of a run that is yet to be called: the call's, "~", and the step's
    action: Literal["hold", "release", "skip", "send_now", "cut_short"]
    at: int
    by: str


class Guesses(Struct):
    """What a copy of a run goes by when it is walked ahead of time."""

    force: dict[str, str]  # by step: the branch, or in a graph the next step, to take
    has_gaps: bool = False  # it has passed a step whose outputs cannot be known yet


class Run(Struct, omit_defaults=True):
    origin: Mark
    trigger: str | None = None
    exits: list[Watch] = []
    busy: int = 0
    steps: int = 0
    ended: RunStatus | None = None
    reason: str | None = None
    error: dict[str, Any] | None = None
    output: dict[str, Any] | None = None
    # It has, or waits for, a place: under its automation's cap, or in the line of deliveries that were kept.
    place: Literal["cap", "line"] | None = None
    was_kept: bool = False
    latch: str | None = None  # the key of the latch that waits for it
    test: Trial | None = None
    private: bool = False  # its data is not kept once it has ended
    replays: int = 0  # how often it has been walked again from the start, reusing the steps that were done
    moves: list[Move] = []
    passed: dict[str, str | None] = {}  # new steps that a move put behind it, each with the step to go on to instead
    orders: list[Order] = []
    tasks: int = 0
    unknown: int = 0  # effects whose outcome nobody knows
    unseen: int = 0  # those, here or in a run that it called or was called by, that no person has looked at
    dismissed: bool = False  # it failed, and a person has left it at that
    chases: str | None = None  # the failed or overdue invoice that started it, or its caller

    @property
    def status(self) -> RunStatus:
        return self.ended or ("running" if self.busy else "snoozed")

    def order_for(self, place: Place) -> Order | None:
        return next((order for order in reversed(self.orders) if order.target == target_of(place)), None)

    def is_ordered(self, place: Place, action: str) -> bool:
        order = self.order_for(place) if self.orders else None
        return order is not None and order.action == action

    def orders_within(self, call: Place) -> list[Order]:
        prefix = target_of(call) + "~"
        inner = (order for order in self.orders if order.target.startswith(prefix))
        return [Order(order.target.removeprefix(prefix), order.action, order.at, order.by) for order in inner]


class Departure(Struct, frozen=True, array_like=True):
    """How a strand left a step: by which of its paths, and with which mark. Walking the run again follows it."""

    by: str
    mark: Mark


class StepRecord(Struct):
    """What this transition knows of a step. `inputs` is None where the step was opened by an earlier one."""

    type: str
    status: StepStatus = "running"
    number: int = 0
    inputs: Any = None
    outputs: dict[str, Any] | None = None
    started_at: int = 0
    finished_at: int | None = None
    concealed: bool = False
    departure: Departure | None = None


class History(Protocol):
    """The stored parts of a run, read only when a step needs them."""

    def strand(self, strand_id: str) -> Strand | None: ...
    def strands_under(self, strand_id: str) -> list[Strand]: ...
    def inputs(self, place: Place) -> Any: ...
    def outputs(self, place: Place) -> dict[str, Any] | None: ...
    def items(self, body_id: str, start: int, count: int) -> list[Any]: ...
    def record(self, kind: str, payload: Mapping[str, Any]) -> Mapping[str, Any]: ...
    def zone(self) -> str: ...
    def status(self, place: Place) -> str | None: ...
    def statuses(self, key: str, under: str) -> dict[str, str]: ...
    def engagement(self, step: str | None) -> Mapping[str, bool]: ...
    def departure(self, place: Place) -> Departure | None: ...
    def link(self, place: Place) -> str: ...
    def is_latched(self, key: str) -> bool: ...
    def latched_runs(self, key: str) -> list[dict[str, Any]]: ...


class RunState:
    """A run as the machine sees it: its history, overlaid with the changes that are yet to be stored."""

    __slots__ = ("account_id", "contact_id", "guesses", "history", "id", "new_items", "records", "run", "strands")

    def __init__(self, run_id: str, run: Run, history: History, contact_id: str | None, account_id: str | None) -> None:
        self.id = run_id
        self.run = run
        self.history = history
        self.guesses: Guesses | None = None
        self.contact_id = contact_id
        self.account_id = account_id
        self.strands: dict[str, Strand | None] = {}  # None: removed
        self.records: dict[Place, StepRecord] = {}
        self.new_items: dict[str, list[Any] | None] = {}  # by the loop's body id; None: no longer needed

    def strand(self, strand_id: str) -> Strand | None:
        if strand_id in self.strands:
            return self.strands[strand_id]
        strand = self.history.strand(strand_id)
        if strand is not None:
            self.strands[strand_id] = strand
        return strand

    def strands_under(self, strand_id: str) -> list[Strand]:
        for strand in self.history.strands_under(strand_id):
            self.strands.setdefault(strand.id, strand)
        prefix = strand_id + "/"
        return [strand for key, strand in self.strands.items() if strand and key.startswith(prefix)]

    def set_waiting(self, strand: Strand, waiting: Waiting | None) -> None:
        self.run.busy += (waiting in _BUSY) - (strand.waiting in _BUSY)
        strand.waiting = waiting

    def inputs(self, place: Place) -> Any:
        record = self.records.get(place)
        return record.inputs if record and record.inputs is not None else self.history.inputs(place)

    def outputs(self, place: Place) -> dict[str, Any] | None:
        record = self.records.get(place)
        return record.outputs if record else self.history.outputs(place)

    def items(self, body_id: str, start: int, count: int) -> list[Any]:
        items = self.new_items.get(body_id)
        return self.history.items(body_id, start, count) if items is None else items[start : start + count]


def variable(name: str) -> Place:
    """A variable is kept like a step's record, which each change replaces."""
    return "", name


def target_of(place: Place) -> str:
    return "@".join(place) if place[1] else place[0]


def path_text(path: tuple[int, ...]) -> str:
    return ".".join(map(str, path)) if path else ""
