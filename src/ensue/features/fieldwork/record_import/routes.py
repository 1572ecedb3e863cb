"""Where `ensue records import` sends its rows."""

from typing import Annotated, Any

from fastapi import Query

from ensue.catalog.fields import describe
from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.core.events import MAX_BATCH_BYTES
from ensue.features.fieldwork.record_import import storing
from ensue.features.fieldwork.record_import.results import Imported
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("records")


@router.post("/records/{kind}/import", Permission.EDIT_RECORDS, body=list[dict[str, Any]], by_location=True)
async def import_records(
    caller: Door,
    kind: str,
    emit: Annotated[bool, Query(description="Emit events. Without it, this is a baseline.")] = False,
    dry_run: Annotated[bool, Query(description="Check and count, and store nothing.")] = False,
) -> Imported:
    """Create or change up to 1,000 records. Those that are refused are listed by index, and the others are stored."""
    entries = await caller.json("batch", MAX_BATCH_BYTES)
    if not isinstance(entries, list):
        raise Invalid(f"A batch must be a list of records, not {describe(entries)}.")
    return await caller.write(storing.take, kind, entries, emit=emit, dry_run=dry_run)
