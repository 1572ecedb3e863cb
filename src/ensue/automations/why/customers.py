"""Whom a timeline is about, and reading their newest rows."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row as Found
from sqlalchemy import Select, select

from ensue.automations.why import wording
from ensue.catalog.fields import describe
from ensue.core import phones, records, subjects
from ensue.core.errors import NotFound
from ensue.core.tables import Record
from ensue.language.errors import suggest
from ensue.store.schema import Row
from ensue.store.tables import StoredEvent
from ensue.store.transaction import Transaction

MOST_CONTACTS = 50
_NEIGHBOURS = 100
_MOST_REJECTED = 200


@dataclass(frozen=True, slots=True)
class Customer:
    workspace_id: int
    kind: str  # contact or account
    id: str
    name: str
    zone: str
    account_id: str | None
    contacts: list[Record]
    addresses: set[str]
    has_more_contacts: bool = False

    @property
    def subjects(self) -> list[tuple[str, str]]:
        """The columns and values by which their rows are found."""
        account = [("account_id", self.account_id)] if self.account_id else []
        return [("contact_id", contact.id) for contact in self.contacts] + account


def find(tx: Transaction, workspace_id: int, name: str) -> Customer:
    """A contact by id, email or phone, or an account by id. An account need only have been named somewhere."""
    account = tx.get(Record, workspace_id, "account", name)
    contact = tx.get(Record, workspace_id, "contact", name)
    if contact := contact or (None if account else subjects.find_contact(tx, workspace_id, name.strip().lower())):
        zone = subjects.zone(tx, workspace_id, contact.id, contact.location_id)
        about = contact.account_id, [contact], _addresses(tx, [contact])
        return Customer(workspace_id, "contact", contact.id, contact.handle or contact.id, zone, *about)
    members = select(Record.table).filter_by(workspace_id=workspace_id, kind="contact", account_id=name)
    found = tx.select(Record, members.order_by(Record.table.c.id).limit(MOST_CONTACTS + 1))
    if not (account or found or newest(tx, StoredEvent, "seq", "", workspace_id, [("account_id", name)], 1)):
        raise NotFound(f"There is no contact or account {describe(name)}.{_hint(tx, workspace_id, name)}")
    billing = subjects.billing_contact(tx, workspace_id, name)
    contacts = list({each.id: each for each in (*filter(None, [billing]), *found[:MOST_CONTACTS])}.values())
    zone = subjects.zone(tx, workspace_id, billing.id if billing else None, account.location_id if account else None)
    has_more = len(found) > MOST_CONTACTS
    return Customer(workspace_id, "account", name, name, zone, name, contacts, _addresses(tx, contacts), has_more)


def newest(
    tx: Transaction,
    row_type: type[Row],
    order: str,
    columns: str,
    workspace_id: int,
    keys: list[tuple[str, str]],
    count: int,
    before: int | str | None = None,
) -> list[Found[*tuple[Any, ...]]]:
    """The newest rows that have any of the keys. Each key is one range of an index; an OR would sort all its rows."""
    table = row_type.table.c
    query = select(*(table[name] for name in (order, *columns.split()))).where(table.workspace_id == workspace_id)
    if before is not None:
        query = query.where(table[order] < before)
    if tx.scope is not None:
        query = query.where(table.location_id.in_(sorted(tx.scope)))
    query = query.order_by(table[order].desc()).limit(count)
    rows = {tuple(row): row for name, value in keys for row in tx.execute(query.where(table[name] == value))}
    return sorted(rows.values(), key=lambda row: row[0], reverse=True)[:count]


def rejected(tx: Transaction, workspace_id: int, addresses: set[str]) -> list[Record]:
    """Messages and calls from these addresses that could not be placed, newest first."""
    found: list[Record] = []
    for kind in ("message", "call"):
        for address in addresses:
            query = select(Record.table).filter_by(workspace_id=workspace_id, kind=kind, phone=address)
            found += tx.select(Record, query.limit(_MOST_REJECTED))
    return sorted((row for row in found if row.status == "rejected"), key=lambda row: (row.created_at, row.id))[::-1]


def _addresses(tx: Transaction, contacts: list[Record]) -> set[str]:
    numbers = (phones.in_workspace(tx, each.workspace_id, each.phone) for each in contacts if each.phone)
    return set(filter(None, (*(each.handle for each in contacts), *numbers)))


def _hint(tx: Transaction, workspace_id: int, name: str) -> str:
    typed = name.strip().lower()[:255]
    address = phones.in_workspace(tx, workspace_id, typed) if "@" not in typed else typed
    for row in rejected(tx, workspace_id, {typed, address or typed})[:1]:
        when = wording.local(row.created_at, subjects.zone(tx, workspace_id, None, None))
        return f" A {row.kind} from there was rejected on {when}: {records.fields_of(row).get('reason')}."
    known = [*_around(tx, workspace_id, "contact", "handle", typed), *_around(tx, workspace_id, "account", "id", name)]
    return suggest(name, [*known, *_around(tx, workspace_id, "contact", "id", name)])


def _around(tx: Transaction, workspace_id: int, kind: str, field: str, name: str) -> list[str]:
    """Those that sort beside the name, and the first few, since a slip may be in the first letter."""
    column = Record.table.c[field]
    ours: Select[*tuple[Any, ...]] = select(Record.table).filter_by(workspace_id=workspace_id, kind=kind)
    parts = (
        ours.where(column >= name[:255]).order_by(column),
        ours.where(column < name[:255]).order_by(column.desc()),
        ours.where(column > "").order_by(column),
    )
    return [getattr(row, field) for part in parts for row in tx.select(Record, part.limit(_NEIGHBOURS))]
