"""Writing on behalf of an errand, for only as long as this process has it, and easing off when it fails."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from ensue.catalog.outcomes import Fault
from ensue.core.errors import Refused
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.store.dialect import StoreUnavailable
from ensue.store.transaction import Transaction

log = logging.getLogger(__name__)

T = TypeVar("T")


class _Lost(Exception):
    """Another process has the errand, or it was set anew or cancelled."""


@dataclass(frozen=True, slots=True)
class Lease:
    engine: Engine
    errand: Errand

    async def write(self, function: Callable[[Transaction], T]) -> T:
        answer = await self.engine.write(lambda tx: [function(tx)] if self.errand.hold(tx) else [])
        if not answer:
            raise _Lost
        return answer[0]

    async def carry_out(self, work: Awaitable[None], on_fault: Callable[[Transaction, Fault], object]) -> None:
        """`work` finishes the errand, or else `on_fault` does. Neither goes on once the lease is lost."""
        try:
            await work
            return
        except _Lost:
            return
        except StoreUnavailable:
            raise
        except Fault as raised:
            fault = raised
        except Refused as refusal:
            fault = Fault(str(refusal))
        except Exception as error:
            log.exception("an errand failed", extra={"errand": self.errand.key})
            fault = Fault(f"Ensue failed ({type(error).__name__}); its log has the details")
        await self.engine.write(lambda tx: on_fault(tx, fault) if self.errand.hold(tx) else None)


def backoff(failures: int, first_ms: int = 60_000, longest_ms: int = 3_600_000) -> int:
    """The wait doubles with each earlier failure in a row."""
    return min(first_ms << min(failures, 16), longest_ms)
