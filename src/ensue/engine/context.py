"""What the engine hands to an action: a `Context` inside a transaction, a `Call` outside one."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ensue.catalog.declarations import Action
from ensue.catalog.outcomes import Effect
from ensue.core import confinement
from ensue.core.access import Actor
from ensue.core.events import NewEvent, emit
from ensue.core.tables import Connection
from ensue.engine.services import Services
from ensue.language.templates import Template
from ensue.machine.state import TRIGGER, Place, RunState
from ensue.store.tables import Due, RunRow
from ensue.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class Context:
    """For handlers, gates and recorders. They neither commit nor retry; they raise `Fault` to fail the step."""

    tx: Transaction
    services: Services
    run: RunRow
    state: RunState
    place: Place
    action: Action | None = None  # for gates and their counters

    @property
    def workspace_id(self) -> int:
        return self.run.workspace_id

    @property
    def actor(self) -> Actor:
        return Actor(self.run.workspace_id, self.run.id, depth=self.run.depth + 1, locations=self.tx.scope)

    @property
    def payload(self) -> Mapping[str, Any]:
        payload: Mapping[str, Any] = self.state.inputs(TRIGGER)
        return payload

    @property
    def inputs(self) -> Mapping[str, Any]:
        inputs: Mapping[str, Any] = self.state.inputs(self.place) or {}
        return inputs

    @property
    def key(self) -> str:
        """Names this step of this run, on every attempt and after any crash: its idempotency key."""
        return "msg_" + self.services.keyring.digest("effect", " ".join((self.run.id, *self.place)))

    def emit(self, event: NewEvent) -> None:
        event.cause, event.depth = self.run.id, self.run.depth + 1
        confinement.place_event(self.tx, event)
        emit(self.tx, event)


@dataclass(slots=True)
class Call:
    """One attempt at an effect, whose intent is committed. The sender notes what went out and what came back."""

    services: Services
    due: Due
    automation: str
    action: Action
    effect: Effect
    key: str
    started_at: int
    connection: Connection | None
    secrets: Mapping[str, Any] = field(repr=False)  # the connection's settings
    request: Any = None
    response: Any = None
    # Runs a function in a transaction of its own, as for storing a refreshed token. Set before the sender is called.
    write: Callable[[Callable[[Transaction], Any]], Awaitable[Any]] = field(init=False, repr=False)


@dataclass(frozen=True, slots=True)
class Readiness:
    """One step of an automation that is to be on. An action's `ready` hook gives the reasons against that."""

    tx: Transaction
    services: Services
    workspace_id: int
    constants: Mapping[str, Any]
    varying: Mapping[str, Template]  # the inputs that are known only in a run
    actions: Collection[Action]  # of every step of the automation, and of those that it calls
