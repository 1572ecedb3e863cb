"""Commits an operation's audit entry in the first transaction that the operation writes.

A door wraps an operation in `audited`. The engine sees every write, so no service function needs to know, and an
operation that is refused or writes nothing leaves no entry.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from ensue.core import audit, subjects
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.core.keyring import Keyring
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

if TYPE_CHECKING:
    from ensue.engine.cycle import Cycle

T = TypeVar("T")

_OWN_ID = re.compile(r"[a-z]+_[0-9a-f]{22}")
_FREE_TEXT = ("contact", "suppression", "key")  # targets that can be anything about a person


@dataclass(slots=True)
class Operation:
    keyring: Keyring
    actor: Actor
    name: str
    targets: dict[str, str]
    via: str | None
    id: str = field(default_factory=lambda: new_id("audit"))

    def around(self, function: Callable[["Cycle"], T]) -> Callable[["Cycle"], T]:
        def recording(cycle: "Cycle") -> T:
            found = self._contact(cycle.tx)  # first, since the change may erase it
            answer = function(cycle)
            self.record(cycle.tx, found | _id_of(answer))
            return answer

        return recording

    def record(self, tx: Transaction, found: Mapping[str, str] | None = None) -> None:
        """The entry has one id, so a later transaction of the same operation adds nothing."""
        shown = {name: self._shown(name, value) for name, value in {**self.targets, **(found or {})}.items()}
        if list(shown.values()).count(shown.get("id", "")) > 1:
            del shown["id"]
        row = audit.entry(tx.now, self.actor, self.name, shown, self.via)
        row.id = self.id
        audit.store(tx, row)

    def _shown(self, name: str, value: str) -> str:
        is_free = name in _FREE_TEXT and not _OWN_ID.fullmatch(value)
        return audit.masked(self.keyring, self.actor.workspace_id, value, always=is_free)

    def _contact(self, tx: Transaction) -> dict[str, str]:
        try:
            return {"contact": subjects.named_contact(tx, self.actor.workspace_id, self.targets["contact"]).id}
        except (KeyError, NotFound):
            return {}


CURRENT: ContextVar[Operation | None] = ContextVar("operation", default=None)


@contextmanager
def audited(
    keyring: Keyring, actor: Actor, name: str, targets: Mapping[str, object], via: str | None = None
) -> Iterator[None]:
    """`via` names a tool that acts for the actor."""
    token = CURRENT.set(Operation(keyring, actor, name, {key: str(value) for key, value in targets.items()}, via))
    try:
        yield
    finally:
        CURRENT.reset(token)


@contextmanager
def aside() -> Iterator[None]:
    """What is written inside is not the operation's change."""
    token = CURRENT.set(None)
    try:
        yield
    finally:
        CURRENT.reset(token)


def note(**targets: object) -> None:
    """Before writing, add targets that are in the body and not in the path. None is left out."""
    if operation := CURRENT.get():
        operation.targets |= {name: str(value) for name, value in targets.items() if value is not None}


def _id_of(answer: Any) -> dict[str, str]:
    """What a service function gives back is, as a rule, what it made or changed."""
    if isinstance(answer, tuple) or (isinstance(answer, list) and len(answer) == 1):
        answer = next(iter(answer), None)
    if isinstance(answer, str):
        return {"id": answer} if _OWN_ID.fullmatch(answer) else {}
    found = answer.get("id") if isinstance(answer, dict) else getattr(answer, "id", None)
    return {"id": str(found)} if isinstance(found, str | int) else {}
