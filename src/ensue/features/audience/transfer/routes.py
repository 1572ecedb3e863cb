"""The routes that take contacts in and give them out."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, Literal, TypeVar

from fastapi.responses import StreamingResponse

from ensue.catalog.fields import describe
from ensue.core import record_views, records
from ensue.core.access import Permission
from ensue.core.errors import Invalid, TooLarge
from ensue.features.audience import segments
from ensue.features.audience.transfer import bulk, checking, export
from ensue.features.audience.transfer.reader import ContactFile, Preview
from ensue.features.audience.transfer.results import MAX_BATCH_BYTES, MAX_BATCH_ROWS, BulkResult, Report
from ensue.features.audience.transfer.uploads import FILE, ColumnMapping, receive_file
from ensue.routing.caller import Caller, Door
from ensue.routing.router import Router
from ensue.store.paging import Page

T = TypeVar("T")

router = Router("import and export")


@router.post("/contacts/bulk", Permission.EDIT_RECORDS, body=list[dict[str, Any]])
async def upsert_contacts(caller: Door, segment: str | None = None, trigger: bool = False) -> BulkResult:
    """Create or update up to 1,000 contacts. No opt-out is undone, and nothing is triggered without `trigger`."""
    rows = await caller.batch(MAX_BATCH_BYTES)
    if not isinstance(rows, list):
        raise Invalid(f"A batch must be a list of contacts, not {describe(rows)}.")
    if len(rows) > MAX_BATCH_ROWS:
        raise TooLarge(f"The batch has {len(rows):,} contacts; the limit is {MAX_BATCH_ROWS:,}.")
    return await _store(caller, rows, segment, trigger)


@router.post("/contacts/import/preview", Permission.EDIT_RECORDS, body=FILE)
async def preview_contact_import(
    caller: Door, mapping: ColumnMapping = None, encoding: str = "utf-8", sheet: str | None = None
) -> Preview:
    """How a file's columns map, and its first rows. Nothing is stored."""
    with tempfile.TemporaryFile() as file:
        source = await _receive(caller, file, mapping, encoding, sheet)
        return await asyncio.to_thread(source.preview)


@router.post("/contacts/import", Permission.EDIT_RECORDS, body=FILE)
async def import_contacts(
    caller: Door,
    mapping: ColumnMapping = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    segment: str | None = None,
    trigger: bool = False,
) -> Report:
    """Import a file of up to 500 MB, opt-outs first. It answers when the last row is stored."""
    report = Report()
    with tempfile.TemporaryFile() as file:
        source = await _receive(caller, file, mapping, encoding, sheet)
        chunks = source.chunks()
        while chunk := await asyncio.to_thread(next, chunks, None):
            await _store(caller, chunk.rejected_opt_outs, None, False)
            result = await _store(caller, chunk.contacts, segment, trigger and not chunk.is_opt_outs)
            report.add(result, source.rejections(chunk, result))
    return report


@router.get("/contacts/export", Permission.READ)
async def export_contacts(caller: Door, segment: str | None = None, format: Literal["csv", "jsonl"] = "csv") -> Any:
    """All contacts, or one segment's, as CSV or as one JSON object a line."""
    segment_id = None if segment is None else (await caller.read(segments.find, segment)).id
    content = _as_csv(caller, segment_id) if format == "csv" else _as_json_lines(caller, segment_id)
    return StreamingResponse(
        content,
        media_type="text/csv" if format == "csv" else "application/x-ndjson",
        headers={"Content-Disposition": f'attachment; filename="contacts.{format}"'},
    )


async def _store(caller: Caller, rows: Sequence[Any], segment: str | None, trigger: bool) -> BulkResult:
    if not rows:
        return BulkResult()
    batch = await asyncio.to_thread(checking.check, rows)
    actor = replace(caller.actor, is_quiet=not trigger)
    return await caller.engine.write(lambda tx: bulk.store(tx, actor, caller.services, batch, segment=segment))


async def _receive(
    caller: Caller, file: BinaryIO, mapping: list[str] | None, encoding: str, sheet: str | None
) -> ContactFile:
    await receive_file(caller, file)
    return await asyncio.to_thread(ContactFile, file, mapping=mapping or (), encoding=encoding, sheet=sheet)


async def _pages(caller: Caller, read: Callable[..., Page[T]], segment_id: str | None) -> AsyncIterator[list[T]]:
    cursor = None
    while True:
        found = await caller.read(read, segment_id, cursor)
        yield found.data
        if not (cursor := found.next):
            return


async def _as_csv(caller: Caller, segment_id: str | None) -> AsyncIterator[str]:
    layout = export.CsvLayout()
    async for stored in _pages(caller, export.stored, segment_id):
        layout.learn(stored)
    yield layout.header()
    async for contacts in _pages(caller, partial(export.contacts, view=records.fields_of), segment_id):
        yield await asyncio.to_thread(layout.rows, contacts)


async def _as_json_lines(caller: Caller, segment_id: str | None) -> AsyncIterator[str]:
    async for contacts in _pages(caller, partial(export.contacts, view=record_views.view), segment_id):
        yield export.json_lines(contacts)
