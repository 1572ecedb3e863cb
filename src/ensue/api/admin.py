"""Workspaces, keys and the audit log."""

from typing import Annotated

from fastapi import Query
from msgspec import UNSET, Struct, UnsetType

from ensue.api.people import PersonLink, link_view
from ensue.core import access, audit, invitations, workspaces
from ensue.core.access import Actor, Permission, Role
from ensue.core.audit import AuditFilters, AuditView
from ensue.core.errors import Invalid
from ensue.core.identifiers import email_address, identifier
from ensue.core.tables import ApiKey, Workspace
from ensue.engine import auditing, deadlines
from ensue.language.instants import format_instant, parse_instant
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page, page
from ensue.store.transaction import Transaction

router = Router("administration")


class WorkspaceView(Struct):
    id: int
    name: str
    timezone: str
    phone_country: str | None


class WorkspaceChange(Struct, forbid_unknown_fields=True):
    name: str | None = None
    timezone: str | None = None
    phone_country: str | UnsetType | None = UNSET


class NewWorkspace(Struct, forbid_unknown_fields=True):
    name: str
    timezone: str = "UTC"
    phone_country: str | None = None
    owner_email: str | None = None


class CreatedWorkspace(WorkspaceView):
    key: str | None = None
    invitation: PersonLink | None = None


class KeyRequest(Struct, forbid_unknown_fields=True):
    name: str
    role: Role = "sender"
    locations: list[str] | None = None
    expires_at: str | None = None


class KeyView(Struct, omit_defaults=True):
    id: str
    name: str
    role: str
    locations: list[str] | None
    created_at: str
    expires_at: str | None
    revoked: bool
    key: str | None = None


def workspace_view(row: Workspace) -> WorkspaceView:
    return WorkspaceView(row.id, row.name, row.timezone, row.phone_country)


def _key_view(row: ApiKey, key: str | None = None) -> KeyView:
    scope, created_at = access.listed_scope(row.locations), format_instant(row.created_at)
    expires_at = None if row.expires_at is None else format_instant(row.expires_at)
    return KeyView(row.id, row.name, row.role, scope, created_at, expires_at, row.revoked_at is not None, key)


def _instant(text: str | None, name: str) -> int | None:
    try:
        return None if text is None else parse_instant(text)
    except ValueError as error:
        raise Invalid(f"'{name}' is not valid: {error}") from error


@router.get("/workspace", Permission.READ, by_location=True)
async def get_workspace(caller: Door) -> WorkspaceView:
    return workspace_view(await caller.read(lambda tx, actor: workspaces.workspace(tx, actor.workspace_id)))


@router.patch("/workspace", Permission.ADMINISTER, body=WorkspaceChange)
async def update_workspace(caller: Door) -> WorkspaceView:
    """A new zone moves the deadlines that go by it."""
    change = await caller.body(WorkspaceChange)
    name = None if change.name is None else identifier(change.name, "name")

    def update(tx: Transaction, actor: Actor) -> WorkspaceView:
        zone = workspaces.workspace(tx, actor.workspace_id, lock="wait").timezone
        row = workspaces.update_workspace(tx, actor, name, change.timezone, change.phone_country)
        if row.timezone != zone:
            deadlines.reset_all(tx, row.id)
        return workspace_view(row)

    return await caller.write(update)


@router.post("/workspaces", Permission.ADMINISTER, status=201, body=NewWorkspace)
async def create_workspace(caller: Door) -> CreatedWorkspace:
    """For owners of the first workspace. The answer has an invitation for `owner_email`, or else an owner's key."""
    wanted = await caller.body(NewWorkspace)
    name = identifier(wanted.name, "name")
    email = None if wanted.owner_email is None else email_address(wanted.owner_email, "owner_email")

    def create(tx: Transaction, actor: Actor) -> CreatedWorkspace:
        row = workspaces.create(tx, actor, name, wanted.timezone, wanted.phone_country)
        created, founder = CreatedWorkspace(row.id, name, row.timezone, row.phone_country), Actor(row.id, "operator")
        if email:
            created.invitation = link_view(caller, *invitations.invite(tx, founder, email, "owner"))
        else:
            created.key = access.new_key()
            access.add_key(tx, founder, "Owner", "owner", created.key)
        audit.record(tx, founder, "create_workspace", id=str(row.id))
        return created

    return await caller.write(create)


@router.get("/workspaces", Permission.ADMINISTER)
async def list_workspaces(caller: Door, paging: Paged) -> Page[WorkspaceView]:
    """For owners of the first workspace."""
    workspaces.require_first(caller.actor)
    return (await caller.read(lambda tx, _: page(tx, Workspace, ("id",), paging))).map(workspace_view)


@router.post("/keys", Permission.ADMINISTER, status=201, body=KeyRequest)
async def create_key(caller: Door) -> KeyView:
    """The answer is the only place where the key itself is shown."""
    wanted, key = await caller.body(KeyRequest), access.new_key()
    name, expires_at = identifier(wanted.name, "name"), _instant(wanted.expires_at, "expires_at")
    auditing.note(role=wanted.role, locations=wanted.locations and ", ".join(wanted.locations))
    return _key_view(await caller.write(access.add_key, name, wanted.role, key, wanted.locations, expires_at), key)


@router.get("/keys", Permission.ADMINISTER)
async def list_keys(caller: Door, paging: Paged) -> Page[KeyView]:
    rows = await caller.read(lambda tx, actor: page(tx, ApiKey, ("id",), paging, workspace_id=actor.workspace_id))
    return rows.map(_key_view)


@router.delete("/keys/{key_id}", Permission.ADMINISTER)
async def revoke_key(caller: Door, key_id: str) -> KeyView:
    revoked = await caller.write(access.revoke_key, key_id)
    caller.request.app.state.authenticator.known.clear()
    return _key_view(revoked)


@router.get("/audit", Permission.ADMINISTER)
async def list_audit_entries(
    caller: Door,
    paging: Paged,
    actor: Annotated[str | None, Query(description="The id or name of a person or key.")] = None,
    operation: str | None = None,
    target: Annotated[str | None, Query(description="An id or name that was acted on.")] = None,
    since: str | None = None,
    until: str | None = None,
) -> Page[AuditView]:
    wanted = AuditFilters(actor, operation, target, _instant(since, "since"), _instant(until, "until"))
    return await caller.read(audit.listed, caller.services.keyring, paging, wanted)
