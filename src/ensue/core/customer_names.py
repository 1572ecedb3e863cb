"""What to call contacts and accounts, in lists that hold only their ids."""

from collections.abc import Collection

from msgspec import Struct

from ensue.core.access import Actor
from ensue.core.records import fields_of
from ensue.core.tables import Record
from ensue.store.transaction import Transaction


class CustomerNames(Struct):
    contacts: dict[str, str]
    accounts: dict[str, str]


def names(tx: Transaction, actor: Actor, contact_ids: Collection[str], account_ids: Collection[str]) -> CustomerNames:
    def named(kind: str, ids: Collection[str]) -> dict[str, str]:
        return {row.id: _name(row) for row in tx.fetch(Record, {(actor.workspace_id, kind, each) for each in ids})}

    return CustomerNames(named("contact", contact_ids), named("account", account_ids))


def _name(record: Record) -> str:
    parts = map(fields_of(record).get, ("name", "first_name", "last_name"))
    return " ".join(filter(None, parts)) or record.handle or record.id
