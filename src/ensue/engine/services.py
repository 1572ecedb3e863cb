"""What one engine shares among its transactions."""

from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from ensue.catalog.declarations import Catalog
from ensue.core.keyring import Keyring
from ensue.engine.clock import Clock
from ensue.engine.registry import Registry
from ensue.outbound.transports import Transports
from ensue.settings import Settings
from ensue.store.database import Database

_LARGE_VALUES_BYTES = 8 * 1024 * 1024


def _large_values() -> LRUCache[tuple[Any, ...], tuple[int, Any]]:
    return LRUCache(_LARGE_VALUES_BYTES, getsizeof=lambda entry: min(entry[0], _LARGE_VALUES_BYTES // 2))


@dataclass
class Services:
    settings: Settings
    catalog: Catalog
    clock: Clock
    database: Database
    keyring: Keyring
    transports: Transports
    registry: Registry
    # Parsed inputs and outputs of finished steps, with their sizes, so that a loop does not parse one for each item.
    large_values: LRUCache[tuple[Any, ...], tuple[int, Any]] = field(default_factory=_large_values)
