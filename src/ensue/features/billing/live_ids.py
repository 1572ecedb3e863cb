"""A live billing system is asked by a bare id, so whoever may invent ids can reach all that it holds."""

from ensue.core import connections
from ensue.core.access import Actor
from ensue.core.errors import Forbidden
from ensue.core.keyring import Keyring
from ensue.core.tables import Record
from ensue.features.billing.storing import KINDS
from ensue.features.billing.systems import LIVE
from ensue.store.transaction import Transaction


def refuse_invented(keyring: Keyring, tx: Transaction, actor: Actor, before: Record | None, after: Record) -> None:
    is_invented = actor.locations is not None and before is None and after.kind in KINDS
    if is_invented and connections.of_kinds(tx, actor.workspace_id, LIVE):
        raise Forbidden(f"With a live billing connection, a location cannot create the {after.kind} '{after.id}'.")
