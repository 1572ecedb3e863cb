"""Lookup entries as people address and see them: owners by name, and encrypted values hidden."""

from typing import Any

from msgspec import Struct

from ensue.automations import lifecycle
from ensue.core import subjects, workspaces
from ensue.core.access import Actor, Permission
from ensue.core.errors import Invalid, NotFound
from ensue.core.identifiers import identifier
from ensue.core.keyring import Keyring
from ensue.features.data import lookups
from ensue.features.data.lookups import Address
from ensue.features.data.redaction import HIDDEN
from ensue.features.data.tables import LookupEntry
from ensue.language.durations import parse_duration
from ensue.language.instants import format_instant
from ensue.store.paging import Page, Paging
from ensue.store.tables import Automation
from ensue.store.transaction import Transaction


class Owner(Struct):
    """At most one is given. None means the workspace."""

    automation: str | None = None
    contact: str | None = None
    account: str | None = None


class EntryChange(Struct, forbid_unknown_fields=True):
    value: Any
    expires_in: str | None = None
    encrypted: bool = False


class EntryView(Struct):
    table: str
    scope: str
    owner: str | None  # an automation's name, or the id of a contact or account
    key: str
    value: Any
    encrypted: bool
    expires_at: str | None
    updated_at: str


def listed(
    tx: Transaction, actor: Actor, keyring: Keyring, paging: Paging, table: str | None, owner: Owner
) -> Page[EntryView]:
    scope, owner_id = (None, None) if owner == Owner() else _resolve(tx, actor, owner)
    rows = lookups.listed(tx, actor.workspace_id, paging, table_name=table, scope=scope, owner=owner_id)
    return rows.map(lambda entry: _view(tx, keyring, entry))


def get(tx: Transaction, actor: Actor, keyring: Keyring, table: str, key: str, owner: Owner, reveal: bool) -> EntryView:
    if reveal:
        actor.require(Permission.ADMINISTER)
    address = _address(tx, actor, table, key, owner)
    return _view(tx, keyring, _found(lookups.find(tx, address), address), reveal)


def put(
    tx: Transaction, actor: Actor, keyring: Keyring, table: str, key: str, owner: Owner, change: EntryChange
) -> EntryView:
    address, zone = _address(tx, actor, table, key, owner), workspaces.workspace(tx, actor.workspace_id).timezone
    try:
        expires_at = None if change.expires_in is None else parse_duration(change.expires_in).after(tx.now, zone)
    except ValueError as error:
        raise Invalid(f"'expires_in' is not valid: {error}") from error
    entry = lookups.new_entry(tx, keyring, address, change.value, expires_at, change.encrypted)
    lookups.put(tx, entry)
    return _view(tx, keyring, entry)


def remove(tx: Transaction, actor: Actor, keyring: Keyring, table: str, key: str, owner: Owner) -> EntryView:
    address = _address(tx, actor, table, key, owner)
    return _view(tx, keyring, _found(lookups.remove(tx, address), address))


def _address(tx: Transaction, actor: Actor, table: str, key: str, owner: Owner) -> Address:
    return Address(actor.workspace_id, identifier(table, "table"), *_resolve(tx, actor, owner), identifier(key, "key"))


def _resolve(tx: Transaction, actor: Actor, owner: Owner) -> tuple[str, str]:
    match owner:
        case Owner(None, None, None):
            return "workspace", ""
        case Owner(str(name), None, None):
            return "automation", lifecycle.find(tx, actor, name).id
        case Owner(None, str(name), None):
            return "contact", subjects.named_contact(tx, actor.workspace_id, name).id
        case Owner(None, None, str(account_id)):
            return "account", identifier(account_id, "account")
    raise Invalid("Give only one of 'automation', 'contact' and 'account'.")


def _found(entry: LookupEntry | None, address: Address) -> LookupEntry:
    if entry is None:
        hint = " Name an automation, contact or account for theirs." if address.scope == "workspace" else ""
        raise NotFound(f"The {address.scope} has no entry '{address.key}' in the table '{address.table}'.{hint}")
    return entry


def _view(tx: Transaction, keyring: Keyring, entry: LookupEntry, reveal: bool = False) -> EntryView:
    automation = tx.get(Automation, entry.workspace_id, entry.owner) if entry.scope == "automation" else None
    return EntryView(
        entry.table_name,
        entry.scope,
        automation.name if automation else entry.owner or None,
        entry.key,
        HIDDEN if entry.is_encrypted and not reveal else lookups.value_of(keyring, entry),
        bool(entry.is_encrypted),
        None if entry.expires_at is None else format_instant(entry.expires_at),
        format_instant(entry.updated_at),
    )
