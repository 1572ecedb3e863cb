"""Who is acting, what they may do, and the API keys that identify them."""

import hashlib
import secrets
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from sqlalchemy import select

from ensue.core.errors import Forbidden, NotFound, WrongState
from ensue.core.tables import ApiKey
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

Role = Literal["owner", "manager", "viewer", "sender"]


class Permission(StrEnum):
    READ = "read"
    SEND_EVENTS = "send_events"
    EDIT_RECORDS = "edit_records"
    MANAGE_AUTOMATIONS = "manage_automations"
    ADMINISTER = "administer"


_GRANTS: dict[str, frozenset[Permission]] = {
    "owner": frozenset(Permission),
    "manager": frozenset(Permission) - {Permission.ADMINISTER},
    "viewer": frozenset({Permission.READ}),
    "sender": frozenset({Permission.SEND_EVENTS}),
}


@dataclass(frozen=True, slots=True)
class Actor:
    workspace_id: int
    name: str  # as history shows it: a key's id, a run's id, "intake"
    role: str = "owner"
    depth: int = 0  # where the actor is a run: the length of the chain of runs that ends with it
    is_quiet: bool = False  # its changes emit no events, as in a baseline import
    locations: frozenset[str] | None = None  # the only ones whose data it may see and change; None for all

    def require(self, permission: Permission) -> None:
        if permission not in _GRANTS[self.role]:
            raise Forbidden(f"This needs the '{permission}' permission, which the role '{self.role}' does not have.")


def new_key() -> str:
    return "ensue_" + secrets.token_urlsafe(32)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def add_key(tx: Transaction, actor: Actor, name: str, role: Role, key: str) -> ApiKey:
    row = ApiKey(actor.workspace_id, new_id("key"), name, role, _digest(key), tx.now)
    tx.insert([row])
    return row


def revoke_key(tx: Transaction, actor: Actor, key_id: str) -> ApiKey:
    keys = {key.id: key for key in tx.fetch(ApiKey, [(actor.workspace_id,)], lock="wait")}
    if key_id not in keys:
        raise NotFound(f"There is no key '{key_id}'.")
    if not any(key.role == "owner" and key.revoked_at is None and key.id != key_id for key in keys.values()):
        raise WrongState("This is the last owner's key. Create another before revoking it.")
    key = keys[key_id]
    key.revoked_at = key.revoked_at or tx.now
    tx.upsert([key])
    return key


def authenticate(tx: Transaction, key: str) -> Actor | None:
    keys = ApiKey.table
    found = tx.select(ApiKey, select(keys).where(keys.c.digest == _digest(key), keys.c.revoked_at.is_(None)))
    return Actor(found[0].workspace_id, found[0].id, found[0].role) if found else None
