"""`script`: an effect, so that it runs outside the writer and waits its turn in a lane."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

from ensue.catalog.outcomes import Effect
from ensue.engine.context import Call, Context

_TARGET = "connection:scripts"
_AT_ONCE_PER_AUTOMATION = 2

# The lane caps all scripts together. These keep one automation from taking all the processors within that.
_turns: WeakValueDictionary[tuple[int, str], asyncio.Semaphore] = WeakValueDictionary()


def prepare(context: Context, inputs: dict[str, Any]) -> Effect:
    request = {"code": inputs["code"], "inputs": inputs.get("inputs") or {}, "seconds": inputs.get("max_seconds") or 2}
    return Effect(request, _TARGET)


async def run(call: Call) -> dict[str, Any]:
    from ensue.features.data.sandbox import Printed, run_script

    request, printed = call.effect.request, Printed()
    turn = _turns.setdefault((id(call.services), call.due.lane), asyncio.Semaphore(_AT_ONCE_PER_AUTOMATION))
    try:
        async with turn:
            return await run_script(request["code"], request["inputs"], request["seconds"], call.started_at, printed)
    finally:
        call.response = {"printed": printed.text, **({"cut": True} if printed.is_cut else {})}
