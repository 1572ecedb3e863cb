"""Syncs and what they hold, as the API shows them."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import func, select

from ensue.core.access import Actor
from ensue.features.crm.sync import dry_runs, pairs, syncs
from ensue.features.crm.sync.tables import Conflict, DryRun, Pair, Pending, Sync
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction


class DryRunView(Struct):
    status: Literal["running", "done", "failed"]
    contacts: dict[str, int]
    would: list[dry_runs.Finding]
    error: str | None
    finished_at: str | None


class SyncView(Struct):
    name: str
    left: str
    right: str
    fields: dict[str, str]
    every: str
    status: Literal["new", "on", "off"]
    pairs: int
    pending: int
    problems: int
    synced_at: str | None
    error: str | None


class PairView(Struct):
    left_id: str
    right_id: str
    email: str | None
    deleted_in: str | None
    synced_at: str | None


class ConflictView(Struct):
    at: str
    left_id: str
    right_id: str
    email: str | None
    overwritten_in: str
    field: str
    kept: Any
    lost: Any


class ProblemView(Struct):
    connection: str
    id: str
    problem: str | None
    retry_at: str


def of_sync(tx: Transaction, sync: Sync) -> SyncView:
    paired, pending = Pair.table.c, Pending.table.c
    pair_count = select(func.count()).where(paired.workspace_id == sync.workspace_id, paired.sync_id == sync.id)
    ours = pending.workspace_id == sync.workspace_id, pending.sync_id == sync.id
    waiting, problems = tx.execute(select(func.count(), func.count(pending.problem)).where(*ours)).one()
    return SyncView(
        sync.name,
        *sync.connections,
        fields=dict(loads_stored(sync.fields)),
        every=sync.every,
        status="on" if sync.is_on else "off" if sync.has_started else "new",
        pairs=tx.execute(pair_count).scalar_one(),
        pending=waiting - problems,
        problems=problems,
        synced_at=_time(sync.synced_at),
        error=sync.error,
    )


def of_dry_run(row: DryRun) -> DryRunView:
    report = dry_runs.read_report(row.report)
    status: Literal["running", "done", "failed"] = "running" if row.progress else "failed" if row.error else "done"
    return DryRunView(status, report.contacts, report.would, row.error, _time(row.finished_at))


def of_pair(sync: Sync, pair: Pair) -> PairView:
    deleted_in = None if pair.gone is None else sync.connections[pair.gone]
    return PairView(*pair.ids, pair.email, deleted_in, _time(pair.synced_at))


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[SyncView]:
    rows = page(tx, Sync, ("name",), paging, ascending=True, workspace_id=actor.workspace_id)
    return rows.map(lambda row: of_sync(tx, row))


def pair_page(tx: Transaction, actor: Actor, name: str, paging: Paging, search: str | None) -> Page[PairView]:
    sync = syncs.find(tx, actor, name)
    return pairs.listed(tx, sync, paging, search).map(lambda pair: of_pair(sync, pair))


def conflicts(tx: Transaction, actor: Actor, name: str, paging: Paging) -> Page[ConflictView]:
    sync = syncs.find(tx, actor, name)

    def view(row: Conflict) -> ConflictView:
        loser = sync.connections[1 - row.winner]
        return ConflictView(
            format_instant(row.at), row.left_id, row.right_id, row.email, loser, **loads_stored(row.detail)
        )

    return page(tx, Conflict, ("at", "id"), paging, workspace_id=sync.workspace_id, sync_id=sync.id).map(view)


def problems(tx: Transaction, actor: Actor, name: str, paging: Paging) -> Page[ProblemView]:
    sync, has_one = syncs.find(tx, actor, name), Pending.table.c.problem.is_not(None)
    ours: dict[str, Any] = {"workspace_id": sync.workspace_id, "sync_id": sync.id}
    rows = page(tx, Pending, ("side", "record_id"), paging, has_one, ascending=True, **ours)
    return rows.map(lambda r: ProblemView(sync.connections[r.side], r.record_id, r.problem, format_instant(r.due_at)))


def _time(instant: int | None) -> str | None:
    return None if instant is None else format_instant(instant)
