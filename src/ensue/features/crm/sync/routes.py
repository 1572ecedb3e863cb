"""Syncs, their pairs, conflicts and problems."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi.responses import StreamingResponse
from msgspec import Struct
from msgspec.structs import astuple

from ensue.core.access import Permission
from ensue.core.errors import NotFound
from ensue.features.audience.transfer.cells import csv_text
from ensue.features.crm.sync import syncs, views
from ensue.features.crm.sync.syncs import SyncRequest
from ensue.features.crm.sync.tables import DryRun, Sync
from ensue.features.crm.sync.views import ConflictView, DryRunView, PairView, ProblemView, SyncView
from ensue.routing.caller import Caller, Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page, Paging

router = Router("sync")

_EXPORT_ROWS = 1000


class PairRequest(Struct, forbid_unknown_fields=True):
    right_id: str


async def _shown(caller: Caller, sync: Sync) -> SyncView:
    return await caller.engine.read(lambda tx: views.of_sync(tx, sync))


@router.put("/syncs/{name}", Permission.MANAGE_AUTOMATIONS, body=SyncRequest)
async def save_sync(caller: Door, name: str) -> SyncView:
    """Create or change a two-way sync of contacts. A new one is off, and so is one whose fields change."""
    return await _shown(caller, await caller.write(syncs.save, name, await caller.body(SyncRequest)))


@router.get("/syncs", Permission.READ)
async def list_syncs(caller: Door, paging: Paged) -> Page[SyncView]:
    return await caller.read(views.listed, paging)


@router.get("/syncs/{name}", Permission.READ)
async def get_sync(caller: Door, name: str) -> SyncView:
    return await _shown(caller, await caller.read(syncs.find, name))


@router.delete("/syncs/{name}", Permission.MANAGE_AUTOMATIONS)
async def remove_sync(caller: Door, name: str) -> SyncView:
    return await _shown(caller, await caller.write(syncs.remove, name))


@router.post("/syncs/{name}/test", Permission.MANAGE_AUTOMATIONS, status=202)
async def test_sync(caller: Door, name: str) -> DryRunView:
    """Begin a dry run, which writes to neither CRM. A GET of this path gives its report."""
    return views.of_dry_run(await caller.write(syncs.test, name))


@router.get("/syncs/{name}/test", Permission.READ)
async def get_sync_test(caller: Door, name: str) -> DryRunView:
    found = await caller.read(lambda tx, actor: tx.get(DryRun, actor.workspace_id, syncs.find(tx, actor, name).name))
    if found is None:
        raise NotFound(f"'{name}' has not been tested as it now stands.")
    return views.of_dry_run(found)


@router.post("/syncs/{name}/start", Permission.MANAGE_AUTOMATIONS)
async def start_sync(caller: Door, name: str) -> SyncView:
    """Turn it on and begin a round now. A new sync must have been tested."""
    return await _shown(caller, await caller.write(syncs.start, name))


@router.post("/syncs/{name}/stop", Permission.MANAGE_AUTOMATIONS)
async def stop_sync(caller: Door, name: str) -> SyncView:
    return await _shown(caller, await caller.write(syncs.stop, name))


@router.post("/syncs/{name}/reset", Permission.MANAGE_AUTOMATIONS)
async def reset_sync(caller: Door, name: str) -> SyncView:
    """Turn it off, and forget its pairs, conflicts and problems. Neither CRM is touched."""
    return await _shown(caller, await caller.write(syncs.reset, name))


@router.get("/syncs/{name}/pairs", Permission.READ)
async def list_sync_pairs(caller: Door, name: str, paging: Paged, search: str | None = None) -> Page[PairView]:
    """`search` is the start of an id on either side, or part of an email."""
    return await caller.read(views.pair_page, name, paging, search)


@router.get("/syncs/{name}/pairs/export", Permission.READ)
async def export_sync_pairs(caller: Door, name: str, search: str | None = None) -> Any:
    """The pairs as CSV."""
    await caller.read(syncs.find, name)
    headers = {"Content-Disposition": 'attachment; filename="pairs.csv"'}
    return StreamingResponse(_as_csv(caller, name, search), media_type="text/csv", headers=headers)


@router.put("/syncs/{name}/pairs/{left_id}", Permission.MANAGE_AUTOMATIONS, body=PairRequest)
async def set_sync_pair(caller: Door, name: str, left_id: str) -> PairView:
    """Pair two records, in place of any pair that the left one is in."""
    pair = await caller.write(syncs.set_pair, name, left_id, (await caller.body(PairRequest)).right_id)
    return views.of_pair(await caller.read(syncs.find, name), pair)


@router.delete("/syncs/{name}/pairs/{left_id}", Permission.MANAGE_AUTOMATIONS)
async def delete_sync_pair(caller: Door, name: str, left_id: str) -> PairView:
    pair = await caller.write(syncs.delete_pair, name, left_id)
    return views.of_pair(await caller.read(syncs.find, name), pair)


@router.get("/syncs/{name}/conflicts", Permission.READ)
async def list_sync_conflicts(caller: Door, name: str, paging: Paged) -> Page[ConflictView]:
    """The values that were overwritten because both sides had changed the field, newest first."""
    return await caller.read(views.conflicts, name, paging)


@router.get("/syncs/{name}/problems", Permission.READ)
async def list_sync_problems(caller: Door, name: str, paging: Paged) -> Page[ProblemView]:
    """The records that could not be synced, and why."""
    return await caller.read(views.problems, name, paging)


async def _as_csv(caller: Caller, name: str, search: str | None) -> AsyncIterator[str]:
    yield csv_text([PairView.__struct_fields__])
    cursor = None
    while True:
        found = await caller.read(views.pair_page, name, Paging(_EXPORT_ROWS, cursor), search)
        yield csv_text([cell or "" for cell in astuple(pair)] for pair in found.data)
        if not (cursor := found.next):
            return
