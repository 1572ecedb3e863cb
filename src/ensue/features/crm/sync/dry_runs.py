"""What a sync would do. It reads both sides a page at a time and compares them here, to spare the CRMs' quotas."""

from collections import defaultdict
from functools import partial
from typing import Any, Literal

import msgspec

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import CrmRecord
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.engine.leases import Lease
from ensue.features.crm.sync import merging, pairs, purging
from ensue.features.crm.sync.merging import LEFT, RIGHT, SIDES
from ensue.features.crm.sync.sides import Progress, Sides, read_progress
from ensue.features.crm.sync.tables import DryRun, Sighting, Sync
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.paging import Paging, page
from ensue.store.transaction import Transaction

_PAGES_A_CHUNK = 20
_PAGE_ROWS = 200
_EXAMPLES = 10  # of each action
_LONGEST_WAIT_MS = 60_000

Action = Literal["pair", "create", "update", "conflict", "skip"]


class Example(msgspec.Struct):
    id: str  # of the record that would be changed, copied or skipped
    detail: str


class Finding(msgspec.Struct):
    action: Action
    connection: str  # where it would happen
    count: int = 0
    examples: list[Example] = []


class Report(msgspec.Struct):
    contacts: dict[str, int] = {}  # read so far, by connection
    would: list[Finding] = []


read_report = msgspec.json.Decoder(Report).decode


async def run(engine: Engine, errand: Errand) -> None:
    key = errand.workspace_id, errand.data
    sync, dry_run = await engine.read(lambda tx: (tx.get(Sync, *key), tx.get(DryRun, *key)))
    if sync is None or dry_run is None or dry_run.progress is None:
        await engine.write(errand.finish)
        return
    lease = Lease(engine, errand)
    chunk = _Chunk(lease, sync, dry_run)
    await lease.carry_out(chunk.work(read_progress(dry_run.progress)), chunk.fail)


class _Chunk:
    def __init__(self, lease: Lease, sync: Sync, dry_run: DryRun) -> None:
        self._lease = lease
        self._sync = sync
        self._dry_run = dry_run
        self._key = sync.workspace_id, dry_run.id
        self._sides = Sides(lease.engine, sync)
        self._report = read_report(dry_run.report)

    async def work(self, progress: Progress) -> None:
        await self._sides.connect()
        for _ in range(_PAGES_A_CHUNK):
            if progress.is_scanning:
                side = progress.side
                records, progress = await self._sides.scan(progress, None)
                name = self._sync.connections[side]
                self._report.contacts[name] = self._report.contacts.get(name, 0) + len(records)
                await self._lease.write(partial(self._save, progress, self._sightings(side, records)))
                continue
            progress.position = await self._lease.engine.read(partial(self._survey, progress.position))
            if progress.position is None:
                await self._lease.write(self._end)
                return
            await self._lease.write(partial(self._save, progress, []))
        await self._lease.write(lambda tx: self._lease.errand.finish(tx, tx.now))

    def fail(self, tx: Transaction, fault: Fault) -> None:
        """Someone is waiting for the answer, so only a short rate limit is waited out."""
        if fault.status == 429 and (wait := max(fault.retry_after or 0, 1000)) <= _LONGEST_WAIT_MS:
            self._lease.errand.finish(tx, tx.now + wait)
        else:
            self._dry_run.error = fault.message
            self._end(tx)

    def _sightings(self, side: int, records: list[CrmRecord]) -> list[Sighting]:
        address = partial(self._sides.fields.address, side)
        return [Sighting(*self._key, side, r.id, address(r), dumps(r.fields), r.modified_at) for r in records]

    def _save(self, progress: Progress, sightings: list[Sighting], tx: Transaction) -> None:
        tx.insert_new(sightings)
        self._dry_run.progress, self._dry_run.report = dumps(progress), dumps(self._report)
        tx.upsert([self._dry_run])

    def _end(self, tx: Transaction) -> None:
        self._dry_run.progress, self._dry_run.report, self._dry_run.finished_at = None, dumps(self._report), tx.now
        tx.upsert([self._dry_run])
        self._lease.errand.finish(tx)
        purging.disown(tx, *self._key)

    def _survey(self, cursor: str | None, tx: Transaction) -> str | None:
        ours: dict[str, Any] = {"workspace_id": self._sync.workspace_id, "sync_id": self._dry_run.id}
        found = page(tx, Sighting, ("side", "record_id"), Paging(_PAGE_ROWS, cursor), ascending=True, **ours)
        alike: defaultdict[tuple[int, str | None], list[Sighting]] = defaultdict(list)
        emails = {(*self._key, row.email) for row in found.data if row.email}
        for row in tx.fetch(Sighting, emails, by=("workspace_id", "sync_id", "email")):
            alike[row.side, row.email].append(row)
        for row in found.data:
            pair = pairs.by_id(tx, self._sync.workspace_id, self._sync.id, row.side, [row.record_id]).get(row.record_id)
            if pair is None:
                self._match(tx, row, {side: alike[side, row.email] for side in SIDES})
            elif row.side == LEFT and (right := tx.get(Sighting, *self._key, RIGHT, pair.right_id)):
                self._compare([row, right], merging.read_memory(pair.memory))
        return found.next

    def _match(self, tx: Transaction, row: Sighting, alike: dict[int, list[Sighting]]) -> None:
        sync, side = self._sync, row.side
        problem = merging.ambiguity(sync.connections, {each: len(alike[each]) for each in SIDES})
        if problem or row.email is None:
            self._note("skip", side, row, problem or "It has no email")
        elif not alike[1 - side]:
            self._note("create", 1 - side, row, f"a copy from '{sync.connections[side]}'")
        else:
            other = alike[1 - side][0]
            old = pairs.by_id(tx, sync.workspace_id, sync.id, other.side, [other.record_id]).get(other.record_id)
            if old and tx.get(Sighting, *self._key, side, old.ids[side]):
                self._note("skip", side, row, merging.taken(sync.connections[1 - side], other.record_id, old.ids[side]))
            elif old or side == LEFT:  # two unpaired records each find the other, and count once
                self._note("pair", side, row, f"with {other.record_id}")
                self._compare([row, other] if side == LEFT else [other, row], merging.Memory())

    def _compare(self, rows: list[Sighting], memory: merging.Memory) -> None:
        records = [CrmRecord(row.record_id, loads_stored(row.fields), row.modified_at) for row in rows]
        merge = self._sides.fields.merge(records, memory)
        for side in SIDES:
            if merge.writes[side]:
                self._note("update", side, rows[side], ", ".join(merge.writes[side]))
        for clash in merge.clashes:
            self._note("conflict", 1 - merge.later, rows[1 - merge.later], clash.field)

    def _note(self, action: Action, side: int, row: Sighting, detail: str) -> None:
        """An example holds no values, so the report may outlive the contact."""
        would, key = self._report.would, (action, self._sync.connections[side])
        finding = next((each for each in would if (each.action, each.connection) == key), None)
        if finding is None:
            would.append(finding := Finding(*key))
        finding.count += 1
        if len(finding.examples) < _EXAMPLES:
            finding.examples.append(Example(row.record_id, detail))
