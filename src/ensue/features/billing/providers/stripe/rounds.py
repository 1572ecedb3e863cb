"""When a Stripe connection's next round comes."""

from ensue.engine import errands
from ensue.features.billing.providers.tables import StripeSync
from ensue.store.transaction import Transaction


def key(connection: str) -> str:
    return f"stripe {connection}"


def start_now(tx: Transaction, workspace_id: int, connection: str) -> None:
    handler = "ensue.features.billing.providers.stripe.sync:poll"
    errands.schedule(tx, workspace_id, key(connection), tx.now, handler, connection)


def hurry(tx: Transaction, workspace_id: int, connection: str) -> None:
    """A round that is under way keeps its lease and is followed by another. A wait after a fault is not cut short."""
    sync = tx.get(StripeSync, workspace_id, connection) if errands.lock(tx, workspace_id, key(connection)) else None
    if sync is None or sync.failures:
        return
    if sync.next_at is None:
        sync.is_hurried = True
    elif sync.next_at > tx.now:
        sync.next_at = tx.now
        start_now(tx, workspace_id, connection)
    tx.upsert([sync])
