"""What is handed to a transaction. Group commit takes whatever has arrived, and splits a group that fails."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ensue.catalog.outcomes import Fault
from ensue.core.events import NewEvent
from ensue.engine.context import Call
from ensue.store.tables import Timer

if TYPE_CHECKING:
    from ensue.engine.auditing import Operation
    from ensue.engine.cycle import Cycle


@dataclass(slots=True, eq=False)
class Work:
    """`answer` and `error` count only once the transaction has ended."""

    answer: Any = field(default=None, init=False)
    error: BaseException | None = field(default=None, init=False)
    # It failed alone. It is stored without entering any step, so that the step at fault then fails by itself.
    cautious: bool = field(default=False, init=False)


@dataclass(slots=True, eq=False)
class Intake(Work):
    """Events that are stored together or not at all. The answer says for each whether it was new."""

    events: list[NewEvent]
    audit: "Operation | None" = None  # what made them, unless they were simply sent


@dataclass(slots=True, eq=False)
class Task(Work):
    """A service function, which gets a transaction of its own unless it `shares` one with others that do."""

    function: Callable[["Cycle"], Any]
    shares: bool = False


@dataclass(slots=True, eq=False)
class Ring(Work):
    """A timer whose time has come."""

    timer: Timer


@dataclass(slots=True, eq=False)
class DueWork(Work):
    """Something to be done with a due row, under its run's lock."""

    workspace_id: int
    due_id: str
    root_id: str


@dataclass(slots=True, eq=False)
class Fire(DueWork):
    """Its time has come."""


@dataclass(slots=True, eq=False)
class Admit(DueWork):
    """There is room for it."""


@dataclass(slots=True, eq=False)
class Claim(DueWork):
    """The queue has handed it to this process: pass the gates, and commit the intent to make an attempt."""

    job: str
    ticket: str


@dataclass(slots=True, eq=False)
class Reclaim(DueWork):
    """This process claimed it in a commit that got no answer. If that went through, the attempt is still to be made."""

    ticket: str


@dataclass(slots=True, eq=False)
class Result(DueWork):
    call: Call
    finished_at: int
    outputs: dict[str, Any]
    fault: Fault | None


@dataclass(slots=True, eq=False)
class Poison(DueWork):
    """Working on it fails even alone, so its run is ended as an error."""

    message: str
