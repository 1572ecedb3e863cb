"""Storing a batch in which a bad record stops no other."""

from collections.abc import Sequence
from typing import Any

from ensue.core import arrivals, ledger
from ensue.core.access import Actor
from ensue.core.errors import Refused, TooLarge
from ensue.features.audience.transfer.results import Rejection
from ensue.features.fieldwork.record_import.results import Imported
from ensue.store.transaction import Transaction

_PARTS = 8


def take(tx: Transaction, actor: Actor, kind: str, entries: Sequence[Any], *, emit: bool, dry_run: bool) -> Imported:
    if len(entries) > arrivals.MAX_BATCH:
        raise TooLarge(f"The batch has {len(entries):,} records; the limit is {arrivals.MAX_BATCH:,}.")
    if kind not in ("account", "location"):
        ledger.kind_of(tx, kind)
    result = Imported()

    def store(start: int, end: int) -> None:
        """A part that is refused is split, until the bad record stands alone."""
        try:
            with tx.savepoint():
                arrived = arrivals.take(tx, actor, kind, entries[start:end], baseline=not emit)
            result.count(arrived)
        except Refused as refusal:
            if end - start <= 1:
                result.rejected.append(Rejection(start, None, str(refusal)))
                return
            size = -((start - end) // _PARTS)
            for first in range(start, end, size):
                store(first, min(first + size, end))

    if entries:
        with tx.savepoint(keep=not dry_run):
            store(0, len(entries))
    return result
