"""The secret URLs of triggers, and finding the trigger that one leads to."""

import asyncio
import threading
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache, cachedmethod
from fastapi import Request

from ensue.automations.lifecycle import find_version
from ensue.core import connections, links
from ensue.core.errors import NotFound
from ensue.core.tables import Connection
from ensue.definition.plan import Trigger
from ensue.engine.engine import Engine
from ensue.engine.registry import compile_version
from ensue.engine.services import Services
from ensue.features.inbound.declarations import WEBHOOK_SECRET
from ensue.store.ids import next_rank
from ensue.store.tables import Automation
from ensue.store.transaction import Transaction

PATHS = {"webhook": "/hooks/", "web_service": "/services/", "form": "/forms/", "chat": "/chat/"}
_MEMORY_MS = 1000  # how long a webhook may go by what another process has since changed

_last_change = 0


def note_change(*_: object) -> None:
    """Have this process forget the webhooks that it remembers."""
    global _last_change
    _last_change = next_rank()


def url_of(services: Services, automation: Automation, key: str, kind: str) -> str | None:
    if kind not in PATHS:
        return None
    token = links.sign(services.keyring, kind, automation.workspace_id, automation.id, key, automation.link_generation)
    return links.url(services.settings, PATHS[kind] + token)


@dataclass(frozen=True, slots=True)
class Address:
    automation: Automation
    trigger: Trigger
    secret: str | None = field(repr=False)  # of the trigger's connection, if that exists


class _Remembered(NamedTuple):
    at: int
    change: int
    finding: asyncio.Task[Address]


class Directory:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._remembered: LRUCache[tuple[str, str], _Remembered] = LRUCache(5000)
        self._triggers: LRUCache[tuple[int, str, int], tuple[Trigger, ...]] = LRUCache(5000)
        self._lock = threading.Lock()

    @classmethod
    def of(cls, request: Request) -> "Directory":
        state = request.app.state
        if not hasattr(state, "trigger_directory"):
            state.trigger_directory = cls(state.authenticator.engine)
        directory: Directory = state.trigger_directory
        return directory

    async def find(self, kind: str, token: str) -> Address:
        parts = links.read(self.engine.services.keyring, kind, token)
        return await self.engine.read(lambda tx: self._read(tx, kind, *parts))

    async def recall(self, kind: str, token: str) -> Address:
        """`find`, for a busy URL: all its requests within a moment share one read."""
        key, now = (kind, token), self.engine.services.clock.now()
        known = self._remembered.get(key)
        if known is None or known.change != _last_change or not 0 <= now - known.at < _MEMORY_MS:
            known = self._remembered[key] = _Remembered(now, _last_change, asyncio.create_task(self.find(kind, token)))
        try:
            return await asyncio.shield(known.finding)
        except Exception:
            self.forget(kind, token)
            raise

    def forget(self, kind: str, token: str) -> None:
        self._remembered.pop((kind, token), None)

    def triggers(self, tx: Transaction, automation: Automation) -> tuple[Trigger, ...]:
        """Those of the active version."""
        is_active = automation.status == "active" and automation.version is not None
        return self._compiled(tx, automation) if is_active else ()

    @cachedmethod(
        lambda self: self._triggers,
        key=lambda self, tx, automation: (automation.workspace_id, automation.id, automation.version),
        lock=lambda self: self._lock,
    )
    def _compiled(self, tx: Transaction, automation: Automation) -> tuple[Trigger, ...]:
        version = find_version(tx, automation, automation.version)
        return compile_version(version, self.engine.services.catalog).triggers

    def _read(
        self, tx: Transaction, kind: str, workspace_id: int, automation_id: str, key: str, generation: int
    ) -> Address:
        automation = tx.get(Automation, workspace_id, automation_id)
        if automation and automation.link_generation == generation:
            for trigger in self.triggers(tx, automation):
                if trigger.key == key and trigger.kind and trigger.kind.name == kind:
                    return Address(automation, trigger, self._secret(tx, workspace_id, trigger))
        raise NotFound("This link is no longer in use.")

    def _secret(self, tx: Transaction, workspace_id: int, trigger: Trigger) -> str | None:
        name = trigger.settings.get("connection")
        connection = tx.get(Connection, workspace_id, name) if name else None
        if connection is None or connection.kind != WEBHOOK_SECRET.name:
            return None
        return str(connections.settings_of(self.engine.services.keyring, connection)["secret"])
