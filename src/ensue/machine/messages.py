"""Signals go into the machine and commands come out."""

from typing import Any

from msgspec import Struct

from ensue.catalog.declarations import Action
from ensue.machine.state import Mark, Move, Place, StepStatus, Strand, Waiting, Watch


class Occurrence(Struct, frozen=True):
    """A stored event, as a wait sees it."""

    seq: int
    id: str
    name: str
    at: int
    payload: dict[str, Any]


class Start(Struct, frozen=True):
    """A run that needs a `place` enters no step until `Elapsed` says that it has one."""

    payload: dict[str, Any]


class Replay(Struct, frozen=True):
    """Walk an ended run again from its start. Steps that were done are not done again."""


class Moved(Struct, frozen=True):
    """The plan is now another version's. From here on, a step that was done is passed by its record."""

    move: Move
    passed: dict[str, str | None]


class Halt(Struct, frozen=True):
    reason: str


class Abort(Struct, frozen=True):
    """End the run as an error without asking any step, because advancing it fails."""

    message: str


class ExitCandidate(Struct, frozen=True):
    """An event arrived on the keys of this `exit_on` entry."""

    entry: int
    event: Occurrence


class Elapsed(Struct, frozen=True):
    strand_id: str


class Arrived(Struct, frozen=True):
    strand_id: str
    event: Occurrence


class Completed(Struct, frozen=True):
    """The action or called run that a strand waits for is done."""

    strand_id: str
    outputs: dict[str, Any]
    status: StepStatus = "success"
    mark: Mark | None = None


class Failed(Struct, frozen=True):
    strand_id: str
    message: str
    status: int | None = None


class Postponed(Struct, frozen=True):
    """An action waits for a retry or at a gate."""

    strand_id: str
    until: int | None
    reason: str


class Resumed(Struct, frozen=True):
    """A postponed action is being attempted."""

    strand_id: str


StrandSignal = Elapsed | Arrived | Completed | Failed | Postponed | Resumed
Signal = Start | Replay | Moved | Halt | Abort | ExitCandidate | StrandSignal


class Sleep(Struct, frozen=True):
    """Send `Elapsed` at this time."""

    strand: Strand
    until: int


class Listen(Struct, frozen=True):
    """Send `Arrived` for each event on the strand's watch, in order, and `Elapsed` once its deadline has passed."""

    strand: Strand


class ListenForExit(Struct, frozen=True):
    """Send `ExitCandidate` for each event on the run's exit watches, before anything else is done for the run."""


class Perform(Struct, frozen=True):
    strand: Strand
    place: Place
    action: Action
    inputs: dict[str, Any]


class CallRun(Struct, frozen=True):
    strand: Strand
    automation: str
    inputs: dict[str, Any]
    wait: bool
    latch: str | None = None
    resume: str | None = None  # the run that this step called before a retry


class Assign(Struct, frozen=True):
    """Answer `Completed` with the `variant` that the subject has at this step, giving it this one if it has none."""

    strand: Strand
    variant: str
    in_use: list[str]
    goal: str | None
    until: int


class Gather(Struct, frozen=True):
    """Add an item to the subject's open digest, or to a new one that closes then. Answer `Completed` with `closes`."""

    strand: Strand
    key: str
    item: Any
    closes: int


class Collect(Struct, frozen=True):
    """Answer `Completed` with the digest's `items`: none if another run has taken them."""

    strand: Strand
    key: str


class Release(Struct, frozen=True):
    """A strand no longer waits: drop its due work and its listeners, and halt the run that it called."""

    strand_id: str
    waiting: Waiting
    watch: Watch | None = None
    called: str | None = None


class Finished(Struct, frozen=True):
    mark: Mark


Command = Sleep | Listen | ListenForExit | Perform | CallRun | Assign | Gather | Collect | Release | Finished
