"""Segments and topics are found by id or by name."""

from typing import TypeVar

from ensue.core.errors import NotFound, WrongState
from ensue.core.identifiers import identifier
from ensue.features.audience.tables import Segment, Topic
from ensue.language.errors import suggest
from ensue.store.transaction import Transaction

Named = TypeVar("Named", Segment, Topic)


def lookup(tx: Transaction, kind: type[Named], workspace_id: int, name: str) -> Named | None:
    key = workspace_id, identifier(name, kind.__name__.lower())
    return tx.get(kind, *key) or next(iter(tx.fetch(kind, [key], by=("workspace_id", "name"))), None)


def find(tx: Transaction, kind: type[Named], workspace_id: int, name: str) -> Named:
    found = lookup(tx, kind, workspace_id, name)
    if found is None:
        names = [row.name for row in tx.fetch(kind, [(workspace_id,)])]
        raise NotFound(f"There is no {kind.__name__.lower()} '{name}'.{suggest(name, names)}")
    return found


def save(tx: Transaction, row: Named) -> Named:
    other = lookup(tx, type(row), row.workspace_id, row.name)
    if other is not None and other.id != row.id:
        raise WrongState(f"There is a {type(row).__name__.lower()} named '{row.name}' already.")
    tx.upsert([row])
    return row
