"""Records that a business sends in, through the API or a scenario."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import Struct

from ensue.core import ledger, subjects
from ensue.core.access import Actor
from ensue.core.errors import TooLarge
from ensue.core.happenings import NEWS_FOR_MS
from ensue.store.transaction import Transaction

MAX_BATCH = 1000


class Arrived(Struct):
    created: int
    changed: int
    unchanged: int
    stale: int
    passed_over: int  # events that new records did not emit, because they lie in the past


def take(
    tx: Transaction, actor: Actor, kind: str, entries: Sequence[Any], *, baseline: bool = False, is_bulk: bool = False
) -> Arrived:
    """Loading history must not write to customers, so a new record emits only what its dates put in the last days.

    One with no date is taken to be of now if it comes alone, and of the past if it comes in bulk.
    """
    if len(entries) > MAX_BATCH:
        raise TooLarge(f"The batch has {len(entries):,} records; the limit is {MAX_BATCH:,}.")
    actor, verdicts = replace(actor, is_quiet=baseline), Counter[bool]()

    def is_news(at: int | None) -> bool:
        verdict = not is_bulk if at is None else at >= tx.now - NEWS_FOR_MS
        verdicts[verdict] += 1
        return verdict

    if kind in ("account", "location"):
        receipts = Counter(subjects.put_many(tx, actor, kind, entries))
    else:
        receipts = Counter(ledger.put_many(tx, actor, kind, entries, is_news=is_news))
    return Arrived(receipts["created"], receipts["changed"], receipts["unchanged"], receipts["stale"], verdicts[False])
