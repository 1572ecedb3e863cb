"""The engine's periodic duties."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from ensue.engine import retention
from ensue.store.dialect import StoreUnavailable

if TYPE_CHECKING:
    from ensue.engine.engine import Engine

log = logging.getLogger(__name__)


async def every(seconds: float, duty: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await duty()
        except StoreUnavailable:
            pass  # the engine reports that
        except Exception:
            log.exception("a periodic duty failed")
        await asyncio.sleep(seconds)


async def apply_retention(engine: "Engine") -> None:
    services = engine.services
    for workspace_id, sweeper in await engine.read(lambda tx: list(retention.sweepers(tx, services))):
        chunk = partial(retention.sweep, services=services, workspace_id=workspace_id, sweeper=sweeper, notes={})
        cursor = None
        while cursor := await engine.write(partial(chunk, cursor=cursor)):
            pass
