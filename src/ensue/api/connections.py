"""Connections to outside services."""

from typing import Any

from msgspec import Struct

from ensue.core import connections
from ensue.core.access import Permission
from ensue.core.tables import Connection
from ensue.engine import connection_checks
from ensue.language.instants import format_instant
from ensue.routing.caller import Caller, Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("connections")


class ConnectionRequest(Struct, forbid_unknown_fields=True):
    kind: str
    settings: dict[str, Any]


class ConnectionView(Struct):
    name: str
    kind: str
    settings: dict[str, Any]
    broken: str | None
    updated_at: str


class CheckView(Struct):
    ok: bool
    detail: str
    connection: ConnectionView


def _view(caller: Caller, row: Connection) -> ConnectionView:
    settings = connections.settings_of(caller.services.keyring, row)
    shown = {name: settings.get(name) for name in caller.services.catalog.connections[row.kind].shown}
    return ConnectionView(row.name, row.kind, shown, row.broken, format_instant(row.updated_at))


@router.put("/connections/{name}", Permission.ADMINISTER, body=ConnectionRequest)
async def save_connection(caller: Door, name: str) -> ConnectionView:
    """Create or replace a connection. Saving a broken one mends it, and the runs that it held go on."""
    wanted, services = await caller.body(ConnectionRequest), caller.services
    saved = await caller.write(connections.save, services.keyring, services.catalog, name, wanted.kind, wanted.settings)
    return _view(caller, saved)


@router.get("/connections", Permission.READ)
async def list_connections(caller: Door, paging: Paged) -> Page[ConnectionView]:
    rows = await caller.read(connections.listed, paging)
    return rows.map(lambda row: _view(caller, row))


@router.post("/connections/{name}/check", Permission.ADMINISTER)
async def check_connection(caller: Door, name: str) -> CheckView:
    """Try the connection, changing nothing outside. One that is refused is marked broken; one that works is mended."""
    finding = await connection_checks.check(caller.engine, caller.actor.workspace_id, name)
    row = await caller.read(lambda tx, actor: connections.find(tx, actor.workspace_id, name))
    return CheckView(finding.ok, finding.detail, _view(caller, row))


@router.delete("/connections/{name}", Permission.ADMINISTER)
async def remove_connection(caller: Door, name: str) -> ConnectionView:
    return _view(caller, await caller.write(connections.remove, name))
