"""A Stripe connection's life: saving and removing it, checking it, and telling how its sync stands."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from ensue.connectors.stripe.objects import Named
from ensue.core import connections
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.core.tables import Connection
from ensue.engine import errands
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.billing.providers.stripe import inbox, rounds, webhook
from ensue.features.billing.providers.stripe.calls import client
from ensue.features.billing.providers.tables import StripeSync
from ensue.language.instants import format_instant
from ensue.store.transaction import Transaction

_LISTS = ("events", "customers", "subscriptions", "invoices", "charges", "payment_intents")


class SyncView(Struct):
    connection: str
    account: str | None
    status: Literal["baseline", "polling", "broken"]
    baseline_records: int
    left_out: int
    left_out_reason: str | None
    polled_at: str | None
    next_poll_at: str | None
    waiting_events: int
    error: str | None
    webhook_url: str


def arm(tx: Transaction, connection: Connection, is_removed: bool) -> None:
    """Only Stripe can say whose the key is, so the errand decides whether a new baseline is needed."""
    key = connection.workspace_id, connection.name
    if is_removed:
        errands.cancel(tx, connection.workspace_id, rounds.key(connection.name))
        tx.delete(StripeSync, [key])
        inbox.empty(tx, *key)
    else:
        rounds.start_now(tx, *key)
        tx.upsert([StripeSync(*key, next_at=tx.now)], only=("is_key_new", "next_at", "failures", "error"))


async def check(engine: Engine, connection: Connection, settings: Mapping[str, Any]) -> str:
    """A restricted key can be valid and still unable to read what the sync needs."""
    stripe = client(engine.services, settings)
    account = await stripe.account()
    for collection in _LISTS:
        await stripe.page(collection, Named, {}, limit=1)
    return f"Stripe account {account}"


def view(tx: Transaction, actor: Actor, services: Services, name: str) -> SyncView:
    connection = connections.find(tx, actor.workspace_id, name)
    sync = tx.get(StripeSync, actor.workspace_id, name)
    if sync is None:
        raise NotFound(f"The connection '{name}' is of the kind {connection.kind}, not stripe.")
    waiting, stuck = inbox.backlog(tx, sync)
    polled_at, next_at = (None if at is None else format_instant(at) for at in (sync.polled_at, sync.next_at))
    return SyncView(
        connection=name,
        account=sync.account,
        status="broken" if connection.broken else "baseline" if sync.stage or not sync.account else "polling",
        baseline_records=sync.baseline_records,
        left_out=sync.left_out,
        left_out_reason=sync.left_out_reason,
        polled_at=polled_at,
        next_poll_at=next_at,
        waiting_events=waiting,
        error=connection.broken or sync.error or stuck,
        webhook_url=webhook.url(services, connection),
    )
