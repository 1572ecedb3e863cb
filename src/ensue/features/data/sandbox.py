"""Running a script in a Monty process of its own, which has no files, network or environment."""

import asyncio
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import partial
from typing import Any

from pydantic_monty import (
    AsyncMonty,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    OSPolicy,
    ResourceLimits,
)

from ensue.catalog.outcomes import Fault
from ensue.language.jsoncodec import MAX_DEPTH, dumps, exact, loads

_MEGABYTE = 1024 * 1024
_MEMORY_MB = 64
_SLEEP_S = 1
_ELAPSED_S = 60
_KEPT_PRINT = 16 * 1024
_NICENESS = 10
_TOO_LARGE = "The script's outputs are larger than the limit of 1 MB"
# Measured inside first, so that a huge value never reaches the engine's process.
_FETCH_OUTPUTS = f"[outputs] if len(repr(outputs)) <= {4 * _MEGABYTE} else []"


class Printed:
    """Keeps the start of what a script prints, and stops a flood, which the event loop would have to read."""

    def __init__(self) -> None:
        self.text = ""
        self.size = 0
        self.stop: Callable[[], object] = lambda: None

    @property
    def is_cut(self) -> bool:
        return self.size > _KEPT_PRINT

    @property
    def is_flood(self) -> bool:
        return self.size > _MEGABYTE

    def __call__(self, stream: str, text: str) -> None:
        self.size += len(text)
        self.text += text[: _KEPT_PRINT - len(self.text)]
        if self.is_flood:
            self.stop()  # a script could catch an exception


async def run_script(code: str, inputs: dict[str, Any], seconds: int, now: int, printed: Printed) -> dict[str, Any]:
    running = asyncio.create_task(_run(code, inputs, seconds, now, printed))
    printed.stop = partial(asyncio.get_running_loop().call_soon_threadsafe, running.cancel)
    try:
        has_ended, _ = await asyncio.wait([running], timeout=_ELAPSED_S)
    finally:
        running.cancel()
    if printed.is_flood:
        raise Fault("The script printed more than the limit of 1 MB")
    if not has_ended:
        raise Fault(f"The script was stopped at the limit of {_ELAPSED_S} s of elapsed time")
    try:
        fetched = running.result()
    except MontyError as error:
        raise Fault(_explain(error, seconds)) from None
    if not fetched:
        raise Fault(_TOO_LARGE)
    return await asyncio.to_thread(_checked, fetched[0])


async def _run(code: str, inputs: dict[str, Any], seconds: int, now: int, printed: Printed) -> Any:
    limits = ResourceLimits(
        max_feed_duration_secs=seconds, max_memory=_MEMORY_MB * _MEGABYTE, max_total_sleep_secs=_SLEEP_S
    )
    policy = OSPolicy(datetime=datetime.fromtimestamp(now / 1000, UTC), sleep_system_max=math.inf)
    pool = AsyncMonty(
        min_processes=0,
        max_processes=1,
        request_timeout=2 * _ELAPSED_S,
        # By processor time where that can be measured, so that a busy machine fails no honest script.
        execution_clock="cpu" if sys.platform == "linux" else "wall",
    )
    async with pool, pool.checkout(script_name="script.py", limits=limits, os_policy=policy) as session:
        _lower_priority(session.worker_pid)
        await session.feed_run(f"{code}\n\nNone", inputs={"inputs": inputs, "outputs": {}}, print_callback=printed)
        return await session.feed_run(_FETCH_OUTPUTS, print_callback=printed)


def _lower_priority(process_id: int | None) -> None:
    if process_id and sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process_id, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)


def _explain(error: MontyError, seconds: int) -> str:
    time_limit = f"The script was stopped at the time limit of {seconds} s"
    if isinstance(error, MontyCrashedError):
        return time_limit if error.timed_out else f"The script crashed its sandbox: {str(error)[:200]}"
    cause, message = error.exception(), str(error)
    if isinstance(cause, MemoryError):
        return f"The script was stopped at the memory limit of {_MEMORY_MB} MB"
    if isinstance(cause, TimeoutError) and "limit" in message:
        return f"The script was stopped at the sleep limit of {_SLEEP_S} s" if "sleep" in message else time_limit
    if isinstance(cause, RuntimeError) and "suspension limit" in message:
        return "The script was stopped at the limit of 1,000 sleeps and system calls"
    frames = error.traceback() if isinstance(error, MontyRuntimeError | MontySyntaxError) else []
    return f"The script failed{f' at line {frames[-1].line}' if frames else ''}: {message[:1000]}"


def _checked(outputs: Any) -> dict[str, Any]:
    if not isinstance(outputs, dict):
        raise Fault(f"The script's `outputs` must be a dict, not {type(outputs).__name__}")
    if "error" in outputs:
        raise Fault("The script's `outputs` cannot have the name 'error', which is the step's own")
    try:
        _check_parts(outputs)
        text = dumps(exact(outputs)).encode()
        if len(text) > _MEGABYTE:
            raise Fault(_TOO_LARGE)
        checked: dict[str, Any] = loads(text)
    except ValueError as error:
        raise Fault(f"The script's outputs are not JSON data: {error}") from None
    return checked


def _check_parts(outputs: dict[Any, Any]) -> None:
    """A value can hold one part many times over, so its size is counted before it is written out."""
    pending: list[tuple[Any, int]] = [(outputs, 1)]
    size = 0
    while pending:
        value, depth = pending.pop()
        if depth > MAX_DEPTH + 1:
            raise ValueError(f"they are nested deeper than the limit of {MAX_DEPTH}")
        if isinstance(value, dict | list | tuple | set | frozenset):
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            size += len(parts)
            pending += ((part, depth + 1) for part in parts)
        elif isinstance(value, str | Decimal):
            size += len(str(value))
        elif isinstance(value, int):
            size += value.bit_length() // 4
        elif not isinstance(value, float | date | time | None):
            raise ValueError(f"they hold a value of the type {type(value).__name__}")
        if size > _MEGABYTE:
            raise Fault(_TOO_LARGE)
