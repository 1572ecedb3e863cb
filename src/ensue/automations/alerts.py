"""Raising and resolving the owners' alerts. `features/alerts` watches for trouble, and tells the owners."""

from sqlalchemy import select

from ensue.automations.alert_tables import Alert
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

_STANDING = select(Alert.table).where(Alert.table.c.ended_at.is_(None))


def raise_alert(tx: Transaction, workspace_id: int, kind: str, key: str, text: str) -> None:
    """While one of this kind and key stands, this changes and locks nothing. `text` is mailed: no customer's data."""
    tx.insert_new([Alert(workspace_id, new_id("alert"), kind, key, text, tx.now, tx.now)])


def resolve_alert(tx: Transaction, workspace_id: int, kind: str, key: str) -> None:
    """The trouble is over. If it comes again, that is a new alert."""
    if alert := standing(tx, workspace_id, kind, key):
        alert.status, alert.ended_at = "resolved" if alert.status == "open" else alert.status, tx.now
        tx.upsert([alert], only=("status", "ended_at"))


def standing(tx: Transaction, workspace_id: int, kind: str, key: str) -> Alert | None:
    return next(iter(tx.select(Alert, _STANDING.filter_by(workspace_id=workspace_id, kind=kind, key=key))), None)


def all_standing(tx: Transaction, workspace_id: int) -> list[Alert]:
    """Oldest first."""
    return sorted(tx.select(Alert, _STANDING.filter_by(workspace_id=workspace_id)), key=lambda alert: alert.id)
