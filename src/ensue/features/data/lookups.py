"""Lookup tables: values kept between runs. An entry that has expired counts as absent until it is swept."""

from decimal import MAX_PREC, Context, Decimal
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, or_, select

from ensue.core.errors import Invalid
from ensue.core.keyring import Keyring
from ensue.core.tables import Record
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.features.data.stored_values import encode
from ensue.features.data.tables import LookupEntry
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

_SWEEP_CHUNK = 500
_EXACT = Context(prec=MAX_PREC)
_entries = LookupEntry.table.c


class Address(NamedTuple):
    workspace_id: int
    table: str
    scope: str
    owner: str
    key: str


def find(tx: Transaction, address: Address) -> LookupEntry | None:
    return _if_live(tx, tx.get(LookupEntry, *address))


def value_of(keyring: Keyring, entry: LookupEntry) -> Any:
    address = Address(entry.workspace_id, entry.table_name, entry.scope, entry.owner, entry.key)
    return loads_stored(keyring.open(entry.value, _place(address)) if entry.is_encrypted else entry.value)


def new_entry(
    tx: Transaction, keyring: Keyring, address: Address, value: Any, expires_at: int | None, is_encrypted: bool
) -> LookupEntry:
    text = encode(value, "value")
    stored = keyring.seal(text, _place(address)) if is_encrypted else text
    return LookupEntry(*address, stored, is_encrypted, expires_at, tx.now)


def put(tx: Transaction, entry: LookupEntry, *, if_absent: bool = False) -> bool:
    """Say whether there was no entry before."""
    existing = _insert_or_lock(tx, entry)
    if existing and not if_absent:
        tx.upsert([entry])
    return existing is None


def increment(
    tx: Transaction, keyring: Keyring, address: Address, by: int | Decimal, expires_at: int | None
) -> LookupEntry:
    entry = new_entry(tx, keyring, address, by, expires_at, is_encrypted=False)
    if existing := _insert_or_lock(tx, entry):
        before = value_of(keyring, existing)
        if type(before) not in (int, Decimal):
            raise Invalid("The entry does not hold a number, so nothing can be added to it.")
        total = before + by if type(before) is type(by) is int else _EXACT.add(before, by)
        entry = new_entry(tx, keyring, address, total, existing.expires_at, existing.is_encrypted)
        tx.upsert([entry])
    return entry


def remove(tx: Transaction, address: Address) -> LookupEntry | None:
    entry = tx.get(LookupEntry, *address, lock="wait")
    tx.delete(LookupEntry, [address] if entry else [])
    return _if_live(tx, entry)


def listed(tx: Transaction, workspace_id: int, paging: Paging, **equal: Any) -> Page[LookupEntry]:
    is_live: ColumnElement[bool] = or_(_entries.expires_at.is_(None), _entries.expires_at > tx.now)
    order = LookupEntry.primary_key[1:]
    return page(tx, LookupEntry, order, paging, is_live, ascending=True, workspace_id=workspace_id, **equal)


def erase(tx: Transaction, services: Services, contact: Record) -> list[str]:
    tx.execute(
        LookupEntry.table.delete().filter_by(workspace_id=contact.workspace_id, scope="contact", owner=contact.id)
    )
    return []


def sweep(sweep: Sweep) -> str | None:
    expired = _entries.expires_at.is_not(None), _entries.expires_at <= sweep.tx.now
    chunk = (
        select(*(_entries[name] for name in LookupEntry.primary_key))
        .where(_entries.workspace_id == sweep.workspace_id, *expired)
        .order_by(_entries.expires_at)
        .limit(_SWEEP_CHUNK)
        .with_for_update(skip_locked=True)  # one that is being set anew must stay
    )
    keys = [tuple(row) for row in sweep.tx.execute(chunk)]
    sweep.tx.delete(LookupEntry, keys)
    return "more" if len(keys) == _SWEEP_CHUNK else None


def _insert_or_lock(tx: Transaction, entry: LookupEntry) -> LookupEntry | None:
    """Store the entry where there is no live one. Otherwise give that one, locked."""
    key = [getattr(entry, name) for name in entry.primary_key]
    while (existing := tx.get(LookupEntry, *key, lock="wait")) is None:
        if tx.insert_new([entry]):
            return None
    if _if_live(tx, existing) is None:
        tx.upsert([entry])
        return None
    return existing


def _if_live(tx: Transaction, entry: LookupEntry | None) -> LookupEntry | None:
    return entry if entry and (entry.expires_at is None or entry.expires_at > tx.now) else None


def _place(address: Address) -> str:
    return f"lookup {dumps(list(address))}"
