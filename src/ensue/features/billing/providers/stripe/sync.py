"""One round of a Stripe connection's errand: go on with the baseline, collect the new events, and act on them."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from ensue.catalog.outcomes import Fault
from ensue.connectors.stripe.client import OddAnswer, Refusal
from ensue.connectors.stripe.objects import Event
from ensue.core import connections
from ensue.core.errors import Refused
from ensue.core.tables import Connection
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.engine.leases import Lease, backoff
from ensue.features.billing.providers.stripe import baseline, inbox
from ensue.features.billing.providers.stripe.calls import client
from ensue.features.billing.providers.stripe.mapping import Found
from ensue.features.billing.providers.stripe.rereading import reread
from ensue.features.billing.providers.tables import StripeEvent, StripeSync
from ensue.features.billing.storing import store
from ensue.store.transaction import Transaction

_EVERY_MS = 60_000
_HURRIED_MS = 1_000  # a stream of webhooks must not use up the account's rate limit
_FIRST_RETRY_MS = 2_000
_EVENT_MEMORY_S = 30 * 86_400 - 3_600  # Stripe lists 30 days of events
_EVENTS_AT_ONCE = 8

Reading = tuple[Sequence[StripeEvent], Found | Fault]
Change = Callable[[Transaction, StripeSync], object]


async def poll(engine: Engine, errand: Errand) -> None:
    if begun := await engine.write(partial(_begin, errand)):
        await _Round(engine, errand, *begun).run()


def _begin(errand: Errand, tx: Transaction) -> tuple[Connection, StripeSync] | None:
    if not errand.hold(tx):
        return None
    key = errand.workspace_id, errand.data
    connection, sync = tx.get(Connection, *key), tx.get(StripeSync, *key)
    if sync is not None:
        sync.next_at, sync.is_hurried = None, False
        tx.upsert([sync])
    if connection is None or sync is None or connection.broken:
        errand.finish(tx)  # saving the connection sets it again
        return None
    return connection, sync


class _Round:
    def __init__(self, engine: Engine, errand: Errand, connection: Connection, sync: StripeSync) -> None:
        self._lease, self._connection, self._sync = Lease(engine, errand), connection, sync
        self._now = engine.services.clock.now
        self._actor = connections.actor_of(connection)
        self._stripe = client(engine.services, connections.settings_of(engine.services.keyring, connection))

    async def run(self) -> None:
        await self._lease.carry_out(self._work(), lambda tx, fault: self._change(partial(self._finish, fault), tx))

    async def _work(self) -> None:
        if self._sync.is_key_new:
            await self._identify()
        await self._collect()
        while self._sync.stage:
            await self._take_baseline_page()
        while await self._act():
            pass
        await self._commit(partial(self._finish, None))

    async def _commit(self, change: Change) -> None:
        self._sync = await self._lease.write(partial(self._change, change))

    def _change(self, change: Change, tx: Transaction) -> StripeSync:
        sync = tx.get(StripeSync, self._sync.workspace_id, self._sync.connection)
        assert sync is not None  # removing the connection takes the errand away
        change(tx, sync)
        tx.upsert([sync])
        return sync

    async def _identify(self) -> None:
        """A mended key goes on where the old one stopped. One for another account starts afresh."""
        account = await self._stripe.account()
        is_another, began = account != self._sync.account, self._stripe.answered_at
        if is_another:
            await self._commit(self._forget)
            await self._list_events(began - inbox.OVERLAP_S, is_past=True)

        def note(tx: Transaction, sync: StripeSync) -> None:
            sync.account, sync.is_key_new = account, False
            if is_another:
                sync.collected_to = began
                _start_baseline(tx, sync)

        await self._commit(note)

    def _forget(self, tx: Transaction, sync: StripeSync) -> None:
        inbox.empty(tx, sync.workspace_id, sync.connection)
        sync.account, sync.polled_at = None, None

    async def _collect(self) -> None:
        began = await self._list_events(self._sync.collected_to - inbox.OVERLAP_S, is_past=False)

        def advance(tx: Transaction, sync: StripeSync) -> None:
            if began - sync.collected_to > _EVENT_MEMORY_S:  # some are gone, so only the lists can tell the present
                _start_baseline(tx, sync)
            sync.collected_to = max(sync.collected_to, began)
            inbox.prune(tx, sync)

        await self._commit(advance)

    async def _list_events(self, since: int, *, is_past: bool) -> int:
        """Gives Stripe's time at the first answer."""
        began = None
        for types in inbox.TYPE_GROUPS:
            after, listed, has_more = None, 0, True
            while has_more:
                page = await self._stripe.page("events", Event, {"created[gte]": since, "types[]": types}, after)
                began, has_more = began or self._stripe.answered_at, page.has_more
                if page.data:
                    await self._commit(partial(inbox.add, events=page.data, listed=listed, is_past=is_past))
                    after, listed = page.data[-1].id, listed + len(page.data)
        return began or since

    async def _take_baseline_page(self) -> None:
        as_of = self._now()
        try:
            found, following = await baseline.read_page(self._stripe, self._sync)
        except Refusal as refusal:
            if refusal.problem.code == "resource_missing":  # the object that marked the place has been deleted
                await self._commit(lambda tx, sync: setattr(sync, "position", None))
            raise
        await self._collect()

        def take(tx: Transaction, sync: StripeSync) -> None:
            baseline.take_page(tx, self._actor, sync, found, following, as_of)
            sync.failures, sync.error = 0, None

        await self._commit(take)

    async def _act(self) -> bool:
        """Act on the oldest few events, and say whether there were any."""
        groups = await self._lease.engine.read(self._oldest)
        if not groups:
            return False
        as_of = self._now()
        readings = await asyncio.gather(*map(self._read, groups))
        await self._commit(partial(self._take, readings, as_of))
        for _, outcome in readings:  # what is wrong with Stripe or the key would fail the rest too
            if isinstance(outcome, Fault) and outcome.kind != "permanent" and not isinstance(outcome, OddAnswer):
                raise outcome
        return True

    def _oldest(self, tx: Transaction) -> list[list[StripeEvent]]:
        """Each with all that wait about the same object: one reading serves them, and needs the facts of all."""
        oldest = inbox.ready(tx, self._sync, _EVENTS_AT_ONCE)
        groups: dict[tuple[str, str], list[StripeEvent]] = {(e.topic, e.object_id): [] for e in oldest}
        for event in inbox.waiting_about(tx, self._sync, {event.object_id for event in oldest}):
            groups.get((event.topic, event.object_id), []).append(event)
        return [sorted(group, key=lambda event: (event.created, event.place)) for group in groups.values() if group]

    async def _read(self, events: Sequence[StripeEvent]) -> Reading:
        try:
            return events, await reread(self._stripe, events)
        except Fault as fault:
            return events, fault

    def _take(self, readings: Sequence[Reading], as_of: int, tx: Transaction, sync: StripeSync) -> None:
        for events, outcome in readings:
            fault = outcome if isinstance(outcome, Fault) else None
            try:
                if isinstance(outcome, Found):
                    with tx.savepoint():
                        store(tx, self._actor, outcome.completed(tx, sync.workspace_id), as_of)
                    sync.failures = 0
            except Refused as refusal:
                fault = Fault(str(refusal))
            inbox.conclude(tx, events, fault)

    def _finish(self, fault: Fault | None, tx: Transaction, sync: StripeSync) -> None:
        if fault is None:
            sync.polled_at, sync.failures, sync.error = tx.now, 0, None
            sync.next_at = tx.now + (_HURRIED_MS if sync.is_hurried else _EVERY_MS)
        else:
            soon = backoff(sync.failures, _FIRST_RETRY_MS, _EVERY_MS)
            sync.next_at = tx.now + max(soon if fault.kind == "passing" else _EVERY_MS, fault.retry_after or 0)
            sync.failures, sync.error = sync.failures + 1, fault.message.replace("\0", "")
            if fault.kind == "unauthorized":
                connections.mark_broken(tx, self._connection, fault.message)
                sync.next_at = None
        self._lease.errand.finish(tx, sync.next_at)


def _start_baseline(tx: Transaction, sync: StripeSync) -> None:
    sync.stage, sync.position, sync.baseline_at, sync.baseline_records = baseline.STAGES[0], None, tx.now, 0
    sync.left_out, sync.left_out_reason = 0, None
