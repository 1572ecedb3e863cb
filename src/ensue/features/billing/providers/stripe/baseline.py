"""The first sync: Stripe's lists, a page at a time, stored without a word."""

import asyncio
from dataclasses import replace
from itertools import pairwise

from ensue.connectors.stripe import lookups
from ensue.connectors.stripe.client import Stripe
from ensue.connectors.stripe.objects import Customer, Invoice, Page, Subscription
from ensue.core.access import Actor
from ensue.core.errors import Refused
from ensue.core.happenings import Fields, Surroundings
from ensue.features.billing import invoices
from ensue.features.billing.providers.stripe import inbox
from ensue.features.billing.providers.stripe.mapping import Found
from ensue.features.billing.providers.tables import StripeSync
from ensue.features.billing.storing import store
from ensue.store.transaction import Transaction

STAGES = ("customers", "subscriptions", "invoices")

# Each costs a request for its cards, and a page must fit within Stripe's lowest rate limit of 25 a second.
_CUSTOMERS_A_PAGE = 20


async def read_page(stripe: Stripe, sync: StripeSync) -> tuple[Found, str | None]:
    """Also gives the position of the next page, if there is one."""
    found = Found(sync.connection)
    page: Page[Customer] | Page[Subscription] | Page[Invoice]
    if sync.stage == "customers":
        page = await stripe.page("customers", Customer, {}, sync.position, _CUSTOMERS_A_PAGE)
        asked = (lookups.cards_of(stripe, customer) for customer in page.data)
        for customer, cards in zip(page.data, await asyncio.gather(*asked, return_exceptions=True), strict=True):
            if isinstance(cards, BaseException):
                raise cards
            found.customer(customer, cards)
    elif sync.stage == "subscriptions":
        page = await stripe.page("subscriptions", Subscription, {"status": "all"}, sync.position)
        for subscription in page.data:
            found.subscription(await lookups.with_all_items(stripe, subscription))
    else:
        page = await stripe.page("invoices", Invoice, {}, sync.position)
        for invoice in page.data:
            found.invoice(invoice)
    return found, page.data[-1].id if page.has_more else None


def take_page(tx: Transaction, actor: Actor, sync: StripeSync, found: Found, following: str | None, as_of: int) -> None:
    """The events up to now must be in the inbox: what changed since the baseline began is left for them to announce."""
    records = found.completed(tx, actor.workspace_id)
    ids = [fields["id"] for entries in records.values() for fields in entries]
    changed = {event.object_id for event in inbox.waiting_about(tx, sync, ids) if event.is_news}
    around = Surroundings(tx, actor, records.get("invoice", ()))
    for kind, entries in records.items():
        past, fell_overdue = [], []
        for fields in entries:
            deadlines = invoices.deadlines(around, {"externalReference": None, **fields}) if kind == "invoice" else ()
            if fields["id"] in changed:
                continue
            if any(sync.baseline_at < deadline.start <= tx.now for deadline in deadlines):
                fell_overdue.append(fields)
            else:
                past.append(fields)
        _store(tx, replace(actor, is_quiet=True), sync, kind, past, as_of)
        _store(tx, actor, sync, kind, fell_overdue, as_of)
    sync.baseline_records, sync.position = sync.baseline_records + len(ids), following
    if following is None:
        sync.stage = dict(pairwise(STAGES)).get(sync.stage or "")


def _store(tx: Transaction, actor: Actor, sync: StripeSync, kind: str, entries: list[Fields], as_of: int) -> None:
    """One record that Ensue cannot hold, as in a currency that was withdrawn, must not stop the others."""
    if not entries:
        return
    try:
        with tx.savepoint():
            store(tx, actor, {kind: entries}, as_of)
    except Refused as refusal:
        if len(entries) == 1:
            sync.left_out, sync.left_out_reason = sync.left_out + 1, str(refusal).replace("\0", "")
            return
        for fields in entries:
            _store(tx, actor, sync, kind, [fields], as_of)
