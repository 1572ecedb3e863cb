"""`collector_add` and `collector_take`: buckets that runs fill and empty, first in, first out."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

from msgspec import Struct
from sqlalchemy import select

from ensue.catalog.outcomes import Fault
from ensue.core.access import Actor
from ensue.core.identifiers import identifier
from ensue.engine.context import Context
from ensue.features.data.stored_values import encode
from ensue.features.data.tables import Bucket, BucketItem
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

MAX_ITEMS = 1_000_000
_TAKE_BYTES = 1024 * 1024
_items = BucketItem.table.c


class BucketView(Struct):
    name: str
    count: int


def add(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    tx, key = context.tx, (context.workspace_id, identifier(inputs["bucket"], "bucket"))
    value = encode(inputs.get("item"), "item")
    while (bucket := tx.get(Bucket, *key, lock="wait")) is None:
        tx.insert_new([Bucket(*key, 0, 0)])
    if bucket.added - bucket.taken >= MAX_ITEMS:
        raise Fault(f"the bucket '{bucket.name}' is at the limit of {MAX_ITEMS:,} items")
    tx.insert([BucketItem(*key, bucket.added, len(value.encode()), value)])
    bucket.added += 1
    tx.upsert([bucket])
    return {"count": bucket.added - bucket.taken}


def take(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    tx, key = context.tx, (context.workspace_id, identifier(inputs["bucket"], "bucket"))
    bucket = tx.get(Bucket, *key, lock="wait")
    if bucket is None:
        return {"items": [], "count": 0, "remaining": 0}
    ours = _items.workspace_id == bucket.workspace_id, _items.bucket == bucket.name, _items.number >= bucket.taken
    sizes = select(_items.size).where(*ours).order_by(_items.number).limit(inputs.get("limit") or 1000)
    count = bisect_right(list(accumulate(tx.execute(sizes).scalars())), _TAKE_BYTES)
    bucket.taken += count
    removing = BucketItem.table.delete().where(*ours, _items.number < bucket.taken)
    taken = sorted(map(tuple, tx.execute(removing.returning(_items.number, _items.value))))
    if remaining := bucket.added - bucket.taken:
        tx.upsert([bucket])
    else:
        tx.delete(Bucket, [key])
    return {"items": [loads_stored(value) for _, value in taken], "count": count, "remaining": remaining}


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[BucketView]:
    buckets = page(tx, Bucket, ("name",), paging, ascending=True, workspace_id=actor.workspace_id)
    return buckets.map(lambda bucket: BucketView(bucket.name, bucket.added - bucket.taken))
