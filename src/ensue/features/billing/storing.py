"""Storing what a billing system has said."""

from ensue.core import ledger, subjects
from ensue.core.access import Actor
from ensue.features.billing.providers.contract import Records
from ensue.store.transaction import Transaction

# An event's run must find the records that it names, and the recipient.
KINDS = ("account", "payment_method", "subscription", "invoice", "payment", "quote", "prepaid_usage", "credit")


def store(tx: Transaction, actor: Actor, records: Records, as_of: int | None) -> None:
    for kind in sorted(records, key=KINDS.index):
        if kind == "account":
            subjects.put_many(tx, actor, "account", records[kind], as_of)
        else:
            ledger.put_many(tx, actor, kind, records[kind], as_of)
