"""Backtests."""

import asyncio
from pathlib import Path

import msgspec

from ensue.core.access import Permission
from ensue.core.errors import Invalid, TooLarge
from ensue.definition.source import MAX_DOCUMENT_BYTES
from ensue.engine import auditing
from ensue.language.jsoncodec import loads
from ensue.routing.caller import MEGABYTE, Caller, Door, read_body
from ensue.routing.router import Router
from ensue.simulate.backtest import jobs
from ensue.simulate.backtest.jobs import BacktestView
from ensue.simulate.backtest.order import BacktestRequest, prepare

router = Router("backtests")

_MAX_REQUEST_BYTES = 2 * MAX_DOCUMENT_BYTES  # a document's text is escaped
_MAX_FILE_BYTES = 500 * MEGABYTE
_LIMITS = "The limits are 4 MB for the request's line, and 500 MB for the file of events."


@router.post("/backtests", Permission.MANAGE_AUTOMATIONS, status=202, body=BacktestRequest, by_location=True)
async def start_backtest(caller: Door) -> BacktestView:
    """Replay history through a document or a stored version, and compare it with the live one. Nothing is sent.

    To replay a file of events, send `application/x-ndjson`: the request on the first line, and the file after it.
    """
    has_events = caller.request.headers.get("content-type", "").startswith("application/x-ndjson")
    with jobs.reserved(caller.services.settings) as folder:
        file = folder / "events.jsonl"
        body = await (
            _receive(caller, file) if has_events else read_body(caller.request, "request", _MAX_REQUEST_BYTES)
        )
        try:
            wanted = msgspec.convert(loads(body or b"{}"), BacktestRequest)
        except msgspec.ValidationError as error:
            raise Invalid(f"The request is not valid: {error}") from error
        order = await caller.read(prepare, wanted, has_events=has_events)
        order.events_file = str(file) if has_events else None
        auditing.note(name=order.name)
        return await jobs.start(caller.engine, order, folder)


@router.get("/backtests/{backtest_id}", Permission.READ, by_location=True)
async def get_backtest(caller: Door, backtest_id: str) -> BacktestView:
    """Its progress, and then its report."""
    return await caller.read(jobs.find, backtest_id)


@router.delete("/backtests/{backtest_id}", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def cancel_backtest(caller: Door, backtest_id: str) -> BacktestView:
    """Stop it, or drop its report."""
    return await jobs.cancel(caller.engine, caller.actor, backtest_id)


async def _receive(caller: Caller, path: Path) -> bytes:
    """Give the body's first line, and save the rest."""
    if int(caller.request.headers.get("content-length") or 0) > _MAX_REQUEST_BYTES + 1 + _MAX_FILE_BYTES:
        raise TooLarge(_LIMITS)
    first, is_past_first = b"", False
    with path.open("wb") as file:
        async for block in caller.request.stream():
            if not is_past_first:
                part, end, block = block.partition(b"\n")
                first, is_past_first = first + part, bool(end)
            if len(first) > _MAX_REQUEST_BYTES or file.tell() + len(block) > _MAX_FILE_BYTES:
                raise TooLarge(_LIMITS)
            await asyncio.to_thread(file.write, block)
    return first
