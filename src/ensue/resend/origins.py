"""The ids that things had at Resend. They go on working here, since people's code holds them."""

from typing import Literal

from ensue.core.access import Actor
from ensue.core.identifiers import identifier
from ensue.resend.tables import Origin
from ensue.store.transaction import Transaction

Kind = Literal["automation", "contact", "event", "property", "segment", "template", "topic"]


def lookup(tx: Transaction, actor: Actor, kind: Kind, resend_id: str) -> str | None:
    origin = tx.get(Origin, actor.workspace_id, kind, identifier(resend_id, kind))
    return origin.id if origin else None


def ours(tx: Transaction, actor: Actor, kind: Kind, name: str) -> str:
    """Any other id or name is given back as it is."""
    return lookup(tx, actor, kind, name) or name


def note(tx: Transaction, actor: Actor, kind: Kind, resend_id: str, own_id: str) -> None:
    tx.upsert([Origin(actor.workspace_id, kind, identifier(resend_id, "id"), own_id)])


def taken(tx: Transaction, actor: Actor, kind: Kind) -> set[str]:
    return {origin.id for origin in tx.fetch(Origin, [(actor.workspace_id, kind)])}
