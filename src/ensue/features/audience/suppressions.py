"""Addresses that are not to be mailed. They are kept as keyed hashes, so they outlive a contact's erasure."""

from typing import Literal

from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.core.identifiers import email_address
from ensue.core.keyring import Keyring
from ensue.features.audience.tables import Suppression
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

# In order of strength. The first two stop marketing; the others stop transactional mail too.
Origin = Literal["unsubscribe", "complaint", "manual", "bounce"]
_STRENGTH = ("unsubscribe", "complaint", "manual", "bounce")


def hashed(keyring: Keyring, email: str) -> str:
    return keyring.digest("address", email)


def lookup(tx: Transaction, keyring: Keyring, workspace_id: int, email: str) -> Suppression | None:
    return tx.get(Suppression, workspace_id, hashed(keyring, email))


def add(
    tx: Transaction,
    actor: Actor,
    keyring: Keyring,
    email: str,
    origin: Origin = "manual",
    source_id: str | None = None,
    *,
    is_nameless: bool = False,
) -> Suppression:
    """A weaker reason never replaces a stronger one. `is_nameless` keeps only the hash, for a non-contact."""
    email = email_address(email)
    row = Suppression(
        actor.workspace_id,
        hashed(keyring, email),
        new_id("sup"),
        None if is_nameless else email,
        origin,
        source_id,
        tx.now,
    )
    if tx.insert_new([row]):
        return row
    stored = tx.get(Suppression, row.workspace_id, row.address, lock="wait") or row
    if _STRENGTH.index(origin) > _STRENGTH.index(stored.origin):
        stored.origin, stored.source_id = origin, source_id
    tx.upsert([stored])
    return stored


def find(tx: Transaction, actor: Actor, keyring: Keyring, name: str) -> Suppression:
    """By address or id."""
    by_id = tx.fetch(Suppression, [(actor.workspace_id, name)], by=("workspace_id", "id"))
    found = by_id[0] if by_id else lookup(tx, keyring, actor.workspace_id, name.strip().lower())
    if found is None:
        raise NotFound(f"'{name}' is not suppressed.")
    return found


def remove(tx: Transaction, actor: Actor, keyring: Keyring, name: str) -> Suppression:
    row = find(tx, actor, keyring, name)
    tx.delete(Suppression, [(row.workspace_id, row.address)])
    return row


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[Suppression]:
    return page(tx, Suppression, ("id",), paging, workspace_id=actor.workspace_id)
