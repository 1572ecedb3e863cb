"""Syncing one record: find or make its counterpart, then bring the two to agree.

Both are read afresh, since a scan may show an old version. What is about to be written is committed first, so that
after a kill our own write is known for what it is.
"""

from functools import partial

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import CrmRecord
from ensue.engine.leases import Lease
from ensue.features.crm.sync import merging, pairs
from ensue.features.crm.sync.merging import LEFT, RIGHT, SIDES, Marks, Memory, Merge
from ensue.features.crm.sync.sides import Sides
from ensue.features.crm.sync.tables import Conflict, Creation, Pair, Pending, Sync
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.transaction import Transaction


class TooSoon(Exception):
    """A copy that was asked for may yet appear."""

    def __init__(self, until: int) -> None:
        self.until = until


class Reconciler:
    def __init__(self, lease: Lease, sync: Sync, sides: Sides) -> None:
        self._lease = lease
        self._sync = sync
        self._sides = sides
        self._fields = sides.fields
        self._key = sync.workspace_id, sync.id

    async def settle(self, side: int, record_id: str) -> None:
        """Ends with the record no longer pending, or raises."""
        pair = await self._pair_of(side, record_id) or await self._recover(side, record_id)
        if pair is None and (record := await self._sides.get(side, record_id)):
            pair = await self._match(side, record)
        if pair is None:
            await self._lease.write(lambda tx: tx.delete(Pending, [(*self._key, side, record_id)]))
        else:
            await self._reconcile(pair)

    async def _match(self, side: int, record: CrmRecord) -> Pair | None:
        """Gives the pair, if the two have yet to be compared."""
        if (email := self._fields.address(side, record)) is None:
            return None
        creations = await self._lease.engine.read(lambda tx: tx.fetch(Creation, [(*self._key, 1 - side)]))
        for creation in creations:
            if creation.email == email:  # this is our own copy, and its original may have another address by now
                return await self._adopt(creation, record)
        found = {each: await self._sides.find(each, email) for each in SIDES}
        if problem := merging.ambiguity(self._sync.connections, {each: len(found[each]) for each in SIDES}):
            raise Fault(problem)
        if not found[1 - side]:
            await self._create(side, record, email)
            return None
        other, connection = found[1 - side][0], self._sync.connections[1 - side]
        if self._fields.address(1 - side, other) != email:
            raise Fault(f"In '{connection}' this is a second address of the contact {other.id}; set the pair")
        if (old := await self._pair_of(1 - side, other.id)) and await self._sides.get(side, old.ids[side]):
            raise Fault(merging.taken(connection, other.id, old.ids[side]))
        if any(creation.record_id == other.id for creation in creations):
            raise Fault(f"A copy of {other.id} from '{connection}' may be on its way")
        return await self._join(side, record.id, other.id, {}, email)

    async def _create(self, side: int, record: CrmRecord, email: str) -> None:
        marks, key = self._fields.marks(side, record), (*self._key, side, record.id)
        await self._lease.write(lambda tx: tx.upsert([Creation(*key, email, dumps(marks), tx.now)]))
        try:
            copy_id = await self._sides.create(1 - side, self._fields.copy_of(side, record))
        except Fault as fault:
            if fault.status and 400 <= fault.status < 500:  # so nothing was created
                await self._lease.write(lambda tx: tx.delete(Creation, [key]))
            raise
        await self._join(side, record.id, copy_id, marks, email)

    async def _recover(self, side: int, record_id: str) -> Pair | None:
        """Find the copy that an unanswered request made, if there was one."""
        key = (*self._key, side, record_id)
        if (creation := await self._lease.engine.read(lambda tx: tx.get(Creation, *key))) is None:
            return None
        for copy in await self._sides.find(1 - side, creation.email):
            if await self._pair_of(1 - side, copy.id) is None:
                return await self._adopt(creation, copy)
        if (until := creation.tried_at + self._sides.lag_ms(1 - side)) > self._lease.engine.services.clock.now():
            raise TooSoon(until)
        await self._lease.write(lambda tx: tx.delete(Creation, [key]))
        return None

    async def _adopt(self, creation: Creation, copy: CrmRecord) -> Pair:
        """A person may have made it instead, so only the values that are still ours count as agreed."""
        sent, held = loads_stored(creation.marks), self._fields.marks(1 - creation.side, copy)
        agreed = {key: mark for key, mark in held.items() if sent.get(key) == mark}
        return await self._join(creation.side, creation.record_id, copy.id, agreed, creation.email)

    async def _join(self, side: int, record_id: str, other_id: str, agreed: Marks, email: str) -> Pair:
        ids = (record_id, other_id) if side == LEFT else (other_id, record_id)
        now = self._lease.engine.services.clock.now()
        pair = Pair(*self._key, *ids, dumps(Memory((agreed, agreed))), email, synced_at=now)
        await self._lease.write(lambda tx: pairs.put(tx, pair))
        return pair

    async def _reconcile(self, pair: Pair) -> None:
        left, right = [await self._sides.get(side, pair.ids[side]) for side in SIDES]
        if left is None or right is None:  # the pair stays, or the survivor would be copied back
            pair.gone = LEFT if left is None else RIGHT
            await self._lease.write(partial(self._finish, pair))
            return
        records, memory = (left, right), merging.read_memory(pair.memory)
        merge = self._fields.merge(records, memory)
        source = RIGHT if self._fields.names(LEFT)[0] in merge.writes[LEFT] else LEFT
        pair.gone, pair.email, pair.memory = None, self._fields.address(source, records[source]), dumps(memory)
        if merge.clashes:
            await self._lease.write(partial(self._note_conflicts, pair, merge))
        refusal = None
        for side in (side for side in SIDES if merge.writes[side]):
            try:
                await self._write(pair, side, records[side], merge, memory)
            except Fault as fault:
                if fault.kind != "permanent":
                    raise
                refusal = fault  # the other side may still take its part
        if refusal:
            await self._lease.write(lambda tx: tx.upsert([pair]))
            raise refusal
        await self._lease.write(partial(self._finish, pair))

    async def _write(self, pair: Pair, side: int, before: CrmRecord, merge: Merge, memory: Memory) -> None:
        await self._lease.write(lambda tx: tx.upsert([pair]))
        await self._sides.update(side, before.id, merge.writes[side])
        if after := await self._sides.get(side, before.id):
            self._fields.note_written(side, before, after, memory)
            pair.memory = dumps(memory)

    def _note_conflicts(self, pair: Pair, merge: Merge, tx: Transaction) -> None:
        for detail in map(dumps, merge.clashes):
            # Named by its content, so that a write which is tried again is listed once.
            name = self._lease.engine.services.keyring.digest("conflict", dumps([pair.ids, detail]))
            tx.upsert([Conflict(*self._key, name, tx.now, *pair.ids, pair.email, merge.later, detail)])

    def _finish(self, pair: Pair, tx: Transaction) -> None:
        if pair.gone is None:
            pair.synced_at = tx.now
        tx.upsert([pair])
        tx.delete(Pending, [(*self._key, side, pair.ids[side]) for side in SIDES])

    async def _pair_of(self, side: int, record_id: str) -> Pair | None:
        found = await self._lease.engine.read(lambda tx: pairs.by_id(tx, *self._key, side, [record_id]))
        return found.get(record_id)
