"""The workspace and its keys."""

from msgspec import UNSET, Struct, UnsetType

from ensue.core import access, workspaces
from ensue.core.access import Permission, Role
from ensue.core.identifiers import identifier
from ensue.core.tables import ApiKey, Workspace
from ensue.language.instants import format_instant
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page, page

router = Router("administration")


class WorkspaceView(Struct):
    name: str
    timezone: str
    phone_country: str | None


class WorkspaceChange(Struct, forbid_unknown_fields=True):
    name: str | None = None
    timezone: str | None = None
    phone_country: str | UnsetType | None = UNSET


class KeyRequest(Struct, forbid_unknown_fields=True):
    name: str
    role: Role = "sender"


class KeyView(Struct, omit_defaults=True):
    id: str
    name: str
    role: str
    created_at: str
    revoked: bool
    key: str | None = None


def _workspace_view(row: Workspace) -> WorkspaceView:
    return WorkspaceView(row.name, row.timezone, row.phone_country)


def _key_view(row: ApiKey, key: str | None = None) -> KeyView:
    return KeyView(row.id, row.name, row.role, format_instant(row.created_at), row.revoked_at is not None, key)


@router.get("/workspace", Permission.READ)
async def get_workspace(caller: Door) -> WorkspaceView:
    return _workspace_view(await caller.read(lambda tx, actor: workspaces.workspace(tx, actor.workspace_id)))


@router.patch("/workspace", Permission.ADMINISTER, body=WorkspaceChange)
async def update_workspace(caller: Door) -> WorkspaceView:
    change = await caller.body(WorkspaceChange)
    name = None if change.name is None else identifier(change.name, "name")
    return _workspace_view(await caller.write(workspaces.update_workspace, name, change.timezone, change.phone_country))


@router.post("/keys", Permission.ADMINISTER, status=201, body=KeyRequest)
async def create_key(caller: Door) -> KeyView:
    """The answer is the only place where the key itself is shown."""
    wanted, key = await caller.body(KeyRequest), access.new_key()
    return _key_view(await caller.write(access.add_key, identifier(wanted.name, "name"), wanted.role, key), key)


@router.get("/keys", Permission.ADMINISTER)
async def list_keys(caller: Door, paging: Paged) -> Page[KeyView]:
    rows = await caller.read(lambda tx, actor: page(tx, ApiKey, ("id",), paging, workspace_id=actor.workspace_id))
    return rows.map(_key_view)


@router.delete("/keys/{key_id}", Permission.ADMINISTER)
async def revoke_key(caller: Door, key_id: str) -> KeyView:
    revoked = await caller.write(access.revoke_key, key_id)
    caller.request.app.state.authenticator.known.clear()
    return _key_view(revoked)
