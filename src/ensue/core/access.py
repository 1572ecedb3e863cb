"""Who is acting, what they may do, and the API keys that identify them."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from ensue.core.errors import Forbidden, Invalid, NotFound, WrongState
from ensue.core.identifiers import identifier
from ensue.core.identity_tables import Person
from ensue.core.tables import ApiKey, Record
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

Role = Literal["owner", "manager", "viewer", "sender"]

_MOST_LOCATIONS = 1000


class Permission(StrEnum):
    SELF = "self"  # to ask who one is, sign out, and change one's own password
    READ = "read"
    SEND_EVENTS = "send_events"
    EDIT_RECORDS = "edit_records"
    MANAGE_AUTOMATIONS = "manage_automations"
    ADMINISTER = "administer"


_GRANTS: dict[str, frozenset[Permission]] = {
    "owner": frozenset(Permission),
    "manager": frozenset(Permission) - {Permission.ADMINISTER},
    "viewer": frozenset({Permission.SELF, Permission.READ}),
    "sender": frozenset({Permission.SELF, Permission.SEND_EVENTS}),
}


@dataclass(frozen=True, slots=True)
class Actor:
    workspace_id: int
    name: str  # as history shows it: a person's or key's id, a run's id, "intake"
    role: str = "owner"
    depth: int = 0  # where the actor is a run: the length of the chain of runs that ends with it
    is_quiet: bool = False  # its changes emit no events, as in a baseline import
    locations: frozenset[str] | None = None  # the only ones whose data it may see and change; None for all
    label: str | None = None  # a person's or key's name, for people to read
    desk: str | None = None  # keeps its working drafts apart from the person's own, as for one turn of the assistant

    @property
    def permissions(self) -> frozenset[Permission]:
        granted = _GRANTS[self.role]
        return granted if self.locations is None else granted - {Permission.ADMINISTER}

    def require(self, permission: Permission) -> None:
        if permission not in _GRANTS[self.role]:
            raise Forbidden(f"This needs the '{permission}' permission, which the role '{self.role}' does not have.")
        if self.locations is not None and permission is Permission.ADMINISTER:
            raise Forbidden(f"This needs the '{permission}' permission, which nobody limited to locations has.")


def new_key() -> str:
    return "ensue_" + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """For random secrets only: a password needs a slow hash."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def read_scope(stored: str | None) -> frozenset[str] | None:
    return None if stored is None else frozenset(loads_stored(stored))


def listed_scope(stored: str | None) -> list[str] | None:
    return None if stored is None else list(loads_stored(stored))


def checked_scope(tx: Transaction, actor: Actor, locations: Collection[str] | None) -> str | None:
    """Locations as they are stored."""
    if locations is None:
        return None
    if not 0 < len(locations) <= _MOST_LOCATIONS:
        raise Invalid(f"'locations' must name from 1 to {_MOST_LOCATIONS:,} locations, or be null for all.")
    wanted = {identifier(location, "locations") for location in locations}
    found = tx.fetch(Record, [(actor.workspace_id, "location", location) for location in wanted])
    if unknown := wanted - {record.id for record in found}:
        raise Invalid(f"There is no location '{min(unknown)}'.")
    return dumps(sorted(wanted))


def lock_members(tx: Transaction, workspace_id: int) -> None:
    """Changes to a workspace's people and keys take turns, so that two owners cannot remove each other at once."""
    tx.lock([f"members {workspace_id}"])


def is_owner(holder: Person | ApiKey) -> bool:
    """Whether it can administer the workspace now, and will go on being able to."""
    lasts = bool(holder.password) if isinstance(holder, Person) else holder.revoked_at is holder.expires_at is None
    return lasts and holder.role == "owner" and holder.locations is None


def add_key(
    tx: Transaction,
    actor: Actor,
    name: str,
    role: Role,
    key: str,
    locations: Collection[str] | None = None,
    expires_at: int | None = None,
) -> ApiKey:
    if expires_at is not None and expires_at <= tx.now:
        raise Invalid("'expires_at' must be in the future.")
    scope = checked_scope(tx, actor, locations)
    row = ApiKey(actor.workspace_id, new_id("key"), name, role, digest(key), tx.now, None, scope, expires_at)
    tx.insert([row])
    return row


def revoke_key(tx: Transaction, actor: Actor, key_id: str) -> ApiKey:
    lock_members(tx, actor.workspace_id)
    others = {key.id: key for key in tx.fetch(ApiKey, [(actor.workspace_id,)])}
    if (key := others.pop(key_id, None)) is None:
        raise NotFound(f"There is no key '{key_id}'.")
    holders: list[Person | ApiKey] = [*others.values(), *tx.fetch(Person, [(actor.workspace_id,)])]
    if is_owner(key) and not any(map(is_owner, holders)):
        raise WrongState("This is the last owner's key. Create another, or invite an owner, before revoking it.")
    key.revoked_at = key.revoked_at or tx.now
    tx.upsert([key])
    return key


def authenticate(tx: Transaction, key: str) -> Actor | None:
    for row in tx.fetch(ApiKey, [(digest(key),)], by=("digest",)):
        if row.revoked_at is None and (row.expires_at is None or tx.now < row.expires_at):
            return Actor(row.workspace_id, row.id, row.role, locations=read_scope(row.locations), label=row.name)
    return None
