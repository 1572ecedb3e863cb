"""The two CRMs of a sync, and the scan that pages through one and then the other."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import Crm, CrmRecord
from ensue.core import connections
from ensue.core.errors import Refused
from ensue.core.tables import Connection
from ensue.engine.engine import Engine
from ensue.features.crm.clients import client_for
from ensue.features.crm.sync.merging import SIDES, FieldMap
from ensue.features.crm.sync.tables import Sync


class Progress(msgspec.Struct):
    started_at: int
    side: int = 0  # the one being scanned; past the last once both are
    position: str | None = None

    @property
    def is_scanning(self) -> bool:
        return self.side in SIDES


read_progress = msgspec.json.Decoder(Progress).decode


class Sides:
    """Every fault names its connection, and a refused one is marked as broken."""

    def __init__(self, engine: Engine, sync: Sync) -> None:
        self.fields = FieldMap(engine.services.keyring, sync)
        self._engine = engine
        self._sync = sync
        self._connections: list[Connection] = []
        self._clients: list[Crm] = []

    async def connect(self) -> None:
        workspace_id, names = self._sync.workspace_id, self._sync.connections
        try:
            found = await self._engine.read(lambda tx: [connections.find(tx, workspace_id, name) for name in names])
        except Refused as refusal:
            raise Fault(str(refusal), "unauthorized") from None
        for connection in found:
            if connection.broken:
                raise Fault(f"The connection '{connection.name}' is broken: {connection.broken}", "unauthorized")
        self._connections, self._clients = found, [client_for(self._engine.services, each) for each in found]

    def lag_ms(self, side: int) -> int:
        return self._clients[side].lag_ms

    async def scan(self, progress: Progress, since: int | None) -> tuple[list[CrmRecord], Progress]:
        """One page, and where to go on."""
        side = progress.side
        async with self._asking(side) as crm:
            page = await crm.changed_since("contact", since, self.fields.names(side), progress.position)
        return page.records, replace(progress, side=side if page.following else side + 1, position=page.following)

    async def get(self, side: int, record_id: str) -> CrmRecord | None:
        async with self._asking(side) as crm:
            record = await crm.get("contact", record_id, self.fields.names(side))
        # HubSpot answers for a merged contact with the one that it became.
        return record if record and record.id == record_id else None

    async def find(self, side: int, email: str) -> list[CrmRecord]:
        async with self._asking(side) as crm:
            return await crm.find("contact", crm.words.email, email, self.fields.names(side))

    async def update(self, side: int, record_id: str, values: Mapping[str, Any]) -> None:
        async with self._asking(side) as crm:
            await crm.update("contact", record_id, values)

    async def create(self, side: int, values: Mapping[str, Any]) -> str:
        async with self._asking(side) as crm:
            return await crm.create("contact", values, key="")  # a contact is found again by its email

    @asynccontextmanager
    async def _asking(self, side: int) -> AsyncIterator[Crm]:
        connection = self._connections[side]
        try:
            yield self._clients[side]
        except Fault as fault:
            reason = fault.message
            if fault.kind == "unauthorized":
                await self._engine.write(lambda tx: connections.mark_broken(tx, connection, reason))
            message = f"{connection.name}: {reason}"
            raise Fault(message, fault.kind, status=fault.status, retry_after=fault.retry_after) from None
