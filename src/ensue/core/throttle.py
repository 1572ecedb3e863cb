"""Limits on tries at a password. They are rows, so all processes share them."""

from collections.abc import Mapping

from sqlalchemy import select

from ensue.core.errors import Throttled
from ensue.core.identity_tables import Tries
from ensue.core.keyring import Keyring
from ensue.store.transaction import Transaction

PER_ADDRESS, PER_CLIENT, PER_PERSON = 10, 30, 10
_WINDOW_MS = 600_000
_CLEARED_AT_ONCE = 100


def spend(tx: Transaction, keyring: Keyring, limits: Mapping[str, int]) -> None:
    """Count a try against each name, or against none if one is used up. A refused try lengthens no wait.

    Right passwords count too. Otherwise the owner of one workspace could invite an address there, set each guess as
    its password, and see at no cost whether it opens another workspace as well.
    """
    most = {keyring.digest("tries", name): limit for name, limit in limits.items()}
    tx.lock(["password tries"])
    live = {row.bucket: row for row in tx.fetch(Tries, [(bucket,) for bucket in most]) if tx.now < row.ends_at}
    if ends := [row.ends_at for row in live.values() if row.count >= most[row.bucket]]:
        seconds = -((tx.now - max(ends)) // 1000)
        raise Throttled(f"There have been too many tries. Try again in {-(-seconds // 60)} min.", seconds)
    column = Tries.table.c
    over = select(column.bucket).where(column.ends_at <= tx.now).limit(_CLEARED_AT_ONCE)
    tx.execute(Tries.table.delete().where(column.bucket.in_(over)))
    rows = [live.get(bucket) or Tries(bucket, tx.now + _WINDOW_MS, 0) for bucket in most]
    tx.upsert([Tries(row.bucket, row.ends_at, row.count + 1) for row in rows])
