"""Writing on behalf of an errand, for only as long as this process has it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from ensue.catalog.outcomes import Fault
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.store.dialect import StoreUnavailable
from ensue.store.transaction import Transaction

log = logging.getLogger(__name__)

T = TypeVar("T")


class _Lost(Exception):
    """Another process has the errand, or a person changed the sync."""


@dataclass(frozen=True, slots=True)
class Lease:
    engine: Engine
    errand: Errand

    async def write(self, function: Callable[[Transaction], T]) -> T:
        answer = await self.engine.write(lambda tx: [function(tx)] if self.errand.hold(tx) else [])
        if not answer:
            raise _Lost
        return answer[0]

    async def carry_out(self, work: Awaitable[None], on_fault: Callable[[Transaction, Fault], None]) -> None:
        try:
            await work
            return
        except _Lost:
            return
        except StoreUnavailable:
            raise
        except Fault as raised:
            fault = raised
        except Exception as error:
            log.exception("a sync failed", extra={"errand": self.errand.key})
            fault = Fault(f"Ensue failed while syncing ({type(error).__name__}); its log has the details")
        await self.engine.write(lambda tx: on_fault(tx, fault) if self.errand.hold(tx) else None)
