"""The one check of location scope: a caller who is limited to locations reaches the engine only through that scope."""

from collections.abc import Callable
from typing import TypeVar, cast

from ensue.core import confinement
from ensue.core.errors import Forbidden
from ensue.core.events import NewEvent
from ensue.engine.cycle import Cycle
from ensue.engine.engine import Engine
from ensue.routing.caller import Acting
from ensue.store import scope
from ensue.store.transaction import Transaction

T = TypeVar("T")
A = TypeVar("A", bound=Acting)


def confine(caller: A, *, by_location: bool) -> A:
    locations = caller.actor.locations
    if locations is not None:
        if not by_location:
            raise Forbidden(f"This is for the whole workspace, and you are limited to {scope.describe(locations)}.")
        caller.engine = cast(Engine, _ScopedEngine(caller.engine, locations))
    return caller


class _ScopedEngine:
    """It has only these of the engine's methods, so that no route can get past the scope by another."""

    def __init__(self, engine: Engine, locations: frozenset[str]) -> None:
        self.services = engine.services
        self._engine = engine
        self._locations = locations

    async def read(self, function: Callable[[Transaction], T]) -> T:
        return await self._engine.read(lambda tx: self._scoped(tx, function, tx))

    async def write(self, function: Callable[[Transaction], T]) -> T:
        return await self._engine.write(lambda tx: self._scoped(tx, function, tx))

    async def operate(self, function: Callable[[Cycle], T], *, shares: bool = False) -> T:
        return await self._engine.operate(lambda cycle: self._scoped(cycle.tx, function, cycle), shares=shares)

    async def receive(self, events: list[NewEvent]) -> list[bool]:
        def place(tx: Transaction) -> None:
            for event in events:
                if not _is_backlog(event):
                    confinement.place_event(tx, event)
                    # Otherwise one location could use up an id, and have another's event dropped as a repeat.
                    event.id = f"{event.location_id}:{event.id}"

        await self.read(place)
        return await self._engine.receive(events)

    def _scoped(self, tx: Transaction, function: Callable[..., T], argument: Transaction | Cycle) -> T:
        with tx.within(self._locations):
            return function(argument)


def _is_backlog(event: NewEvent) -> bool:
    """Its id is one automation's own, and must be the same whoever asks."""
    return event.only is not None and event.id.endswith(f"@{event.only[0]}")
