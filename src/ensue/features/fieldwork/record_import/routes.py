"""Where `ensue records import` sends its rows, and the web app its files."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query

from ensue.catalog.fields import describe
from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.core.events import MAX_BATCH_BYTES
from ensue.features.audience.transfer.uploads import FILE, ColumnMapping, receive_file
from ensue.features.fieldwork.record_import import storing
from ensue.features.fieldwork.record_import.columns import RecordHeadings
from ensue.features.fieldwork.record_import.reader import Preview, RecordFile
from ensue.features.fieldwork.record_import.results import Imported, RecordReport
from ensue.features.fieldwork.record_import.values import Values
from ensue.routing.caller import Caller, Door
from ensue.routing.router import Router

router = Router("records")


@dataclass
class Reading:
    """How to read a file."""

    mapping: ColumnMapping = None
    default: Annotated[list[str] | None, Query(description="FIELD=VALUE, for rows that have none.")] = None
    dates: Annotated[str | None, Query(description="`dmy` or `mdy`.")] = None
    decimal: Annotated[str | None, Query(description="The decimal mark.")] = None
    encoding: str = "utf-8"
    sheet: str | None = None


@router.post("/records/{kind}/import", Permission.EDIT_RECORDS, body=list[dict[str, Any]], by_location=True)
async def import_records(
    caller: Door,
    kind: str,
    emit: Annotated[bool, Query(description="Emit events. Without it, this is a baseline.")] = False,
    dry_run: Annotated[bool, Query(description="Check and count, and store nothing.")] = False,
) -> Imported:
    """Create or change up to 1,000 records. Those that are refused are listed by index, and the others are stored."""
    entries = await caller.batch(MAX_BATCH_BYTES)
    if not isinstance(entries, list):
        raise Invalid(f"A batch must be a list of records, not {describe(entries)}.")
    return await caller.write(storing.take, kind, entries, emit=emit, dry_run=dry_run)


@router.post("/records/{kind}/import/preview", Permission.EDIT_RECORDS, body=FILE)
async def preview_record_import(caller: Door, kind: str, reading: Annotated[Reading, Depends()]) -> Preview:
    """How a file's columns map, and its first rows. Nothing is stored."""
    async with _opened(caller, kind, reading) as source:
        return await asyncio.to_thread(source.preview)


@router.post("/records/{kind}/import/file", Permission.EDIT_RECORDS, body=FILE)
async def import_record_file(
    caller: Door, kind: str, reading: Annotated[Reading, Depends()], emit: bool = False
) -> RecordReport:
    """Import a file of up to 500 MB, as a baseline unless `emit` is set. It answers when the last row is stored."""
    report = RecordReport()
    async with _opened(caller, kind, reading) as source:
        # The reader keeps the ids that it has seen in SQLite, which must stay on one thread.
        chunks, thread = source.chunks(), ThreadPoolExecutor(1)
        try:
            while chunk := await asyncio.wrap_future(thread.submit(next, chunks, None)):
                entries = [entry.record for entry in chunk.entries]
                result = await caller.write(storing.take, kind, entries, emit=emit, dry_run=False)
                report.add(result, chunk.all_rejections(result))
        finally:
            thread.submit(chunks.close)
            thread.shutdown(wait=False)
    return report


@asynccontextmanager
async def _opened(caller: Caller, kind: str, how: Reading) -> AsyncIterator[RecordFile]:
    headings, values = RecordHeadings(caller.services.catalog, kind, how.mapping or ()), Values(how.dates, how.decimal)
    with tempfile.TemporaryFile() as file:
        await receive_file(caller, file)
        yield await asyncio.to_thread(
            RecordFile, file, headings, values, defaults=how.default or (), encoding=how.encoding, sheet=how.sheet
        )
