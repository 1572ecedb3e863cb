"""A page of a customer's timeline: their newest events, runs and messages, merged."""

import base64
import heapq
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from ensue.automations import lifecycle
from ensue.automations.why import arrivals, customers, progress
from ensue.automations.why.entries import Entry, Reading, Thread, Timed
from ensue.catalog.declarations import resolve
from ensue.core.access import Actor
from ensue.store.paging import BadCursor, Paging
from ensue.store.transaction import Transaction

Source = Callable[[Reading, Any, int], list[Thread]]
Positions = list[int | str | None]

_SEARCHED = 300  # of each source, for one automation's threads. So a page may be short, and still have a `next`
_MOST_THREADS = 200


class CustomerView(Struct):
    kind: str
    id: str
    name: str
    timezone: str


class Timeline(Struct):
    customer: CustomerView
    data: list[Entry]
    next: str | None


def timeline(tx: Transaction, actor: Actor, name: str, automation: str | None, paging: Paging) -> Timeline:
    """Newest first. The first page begins with how things stand now."""
    customer = customers.find(tx, actor.workspace_id, name)
    reading = Reading(tx, actor, customer, lifecycle.find(tx, actor, automation).id if automation else None)
    sources: list[Source] = [progress.runs, arrivals.rejections, *map(resolve, tx.catalog.timelines), arrivals.events]
    positions = _read_cursor(paging.cursor, len(sources))
    threads, has_more = _choose(reading, sources, positions, min(paging.limit, _MOST_THREADS))
    past = sorted((timed for thread in threads for timed in thread.tell()), key=lambda timed: (timed.at, timed.order))
    entries = [timed.entry for timed in reversed(past + ([] if paging.cursor else _present(reading)))]
    cursor = base64.urlsafe_b64encode(msgspec.json.encode(positions)).decode() if has_more else None
    return Timeline(CustomerView(customer.kind, customer.id, customer.name, customer.zone), entries, cursor)


def _present(reading: Reading) -> list[Timed]:
    found = [*arrivals.absences(reading), *progress.waits(reading)]
    if reading.customer.has_more_contacts:
        words = f"only {customers.MOST_CONTACTS} of the account's contacts are included. Ask about another by name"
        found.append(reading.entry(reading.tx.now, "omitted", words))
    return found


def _choose(reading: Reading, sources: list[Source], positions: Positions, limit: int) -> tuple[list[Thread], bool]:
    """The newest threads, and whether more may follow. Moves the positions past them."""
    count = max(limit + 1, _SEARCHED if reading.automation_id else 0)
    read = [source(reading, before, count) for source, before in zip(sources, positions, strict=True)]
    numbered = ([(number, thread) for thread in own] for number, own in enumerate(read))
    chosen: list[Thread] = []
    for number, thread in heapq.merge(*numbered, key=lambda pair: pair[1].at, reverse=True):
        if len(chosen) == limit:
            return chosen, True
        positions[number] = thread.position
        if reading.automation_id is None or reading.automation_id in thread.automation_ids:
            chosen.append(thread)
        if len(read[number]) == count and thread is read[number][-1]:
            return chosen, True  # this source's next may be newer than the others'
    return chosen, False


def _read_cursor(cursor: str | None, count: int) -> Positions:
    """A position for each source: an id, but for the last, which is an event's number."""
    if not cursor:
        return [None] * count
    try:
        positions = msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=Positions)
    except (ValueError, msgspec.DecodeError):
        positions = []
    if len(positions) == count:
        *ids, seq = positions
        are_ids = all(each is None or (isinstance(each, str) and each.isprintable()) for each in ids)
        if are_ids and (seq is None or (isinstance(seq, int) and abs(seq) < 2**63)):
            return positions
    raise BadCursor("'cursor' must be the 'next' of an earlier page of the same list.")
