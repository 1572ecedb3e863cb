"""What a timeline is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from ensue.automations import listing
from ensue.automations.why import wording
from ensue.automations.why.customers import Customer
from ensue.core.access import Actor
from ensue.core.tables import Record
from ensue.language.instants import format_instant
from ensue.store.transaction import Transaction

Kind = Literal[
    "event",
    "started",
    "condition_not_met",
    "already_handled",
    "automation_off",
    "loop_guard",
    "ineligible",
    "step",
    "held",
    "skipped",
    "timed_out",
    "failed",
    "outcome_unknown",
    "ended",
    "message",
    "rejected",
    "waiting",
    "no_event",
    "omitted",
]


class Entry(Struct):
    at: str
    local_time: str
    kind: Kind
    sentence: str
    automation: str | None = None
    run_id: str | None = None
    step: str | None = None
    iteration: str = ""
    event_id: str | None = None
    about: str | None = None  # the account or contact that it concerns, where that is not the one asked for


class Timed(Struct):
    at: int
    order: tuple[int, str, int]  # within one instant: the event's number, the run, the step's number
    entry: Entry


@dataclass(frozen=True, slots=True)
class Thread:
    """An event, a run or a message. A page holds whole threads."""

    at: int
    position: int | str  # its source goes on below this
    automation_ids: Iterable[str]
    tell: Callable[[], Iterable[Timed]]


@dataclass(slots=True)
class Reading:
    """One page being read. A source is `source(reading, before, count)`, and gives its threads newest first."""

    tx: Transaction
    actor: Actor
    customer: Customer
    automation_id: str | None
    _automations: dict[str, tuple[str, bool]] = field(default_factory=dict)
    _handles: dict[str, str] = field(default_factory=dict)

    def is_withheld(self, automation_id: str) -> bool:
        return self._automation(automation_id)[1]

    def is_about(self, row: Any) -> bool:
        """Whether this event or run is in the timeline in its own right."""
        return any(getattr(row, column) == value for column, value in self.customer.subjects)

    def entry(
        self,
        at: int,
        kind: Kind,
        words: str,
        automation_id: str | None = None,
        *,
        of: Any = None,
        order: tuple[int, str, int] = (0, "", 0),
        **place: Any,
    ) -> Timed:
        """`of` is the event or run, for its subject."""
        sentence = words[0].upper() + words[1:] + ("" if words.endswith((".", "?")) else ".")
        name = self._automation(automation_id)[0] if automation_id else None
        times = format_instant(at), wording.local(at, self.customer.zone)
        return Timed(at, order, Entry(*times, kind, sentence, name, about=self._other(of) if of else None, **place))

    def _automation(self, automation_id: str) -> tuple[str, bool]:
        if automation_id not in self._automations:
            name = listing.names(self.tx, self.actor, {automation_id})[automation_id]
            self._automations[automation_id] = name, bool(listing.withheld(self.tx, self.actor, {automation_id}))
        return self._automations[automation_id]

    def _other(self, row: Any) -> str | None:
        if (subject := row.contact_id or row.account_id) in (None, self.customer.id):
            return None
        if subject not in self._handles:
            contact = self.tx.get(Record, self.actor.workspace_id, "contact", subject) if row.contact_id else None
            self._handles[subject] = (contact.handle if contact else None) or subject
        return self._handles[subject]
