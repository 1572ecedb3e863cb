"""Keeping each subject's variant, and counting its conversion."""

from collections.abc import Iterable

from ensue.machine.messages import Assign
from ensue.store.tables import RunRow, StoredEvent, Variant
from ensue.store.transaction import Transaction


def subjects_of(about: RunRow | StoredEvent) -> list[str]:
    return [kind + name for kind, name in (("c:", about.contact_id), ("a:", about.account_id)) if name]


def assign(tx: Transaction, run: RunRow, command: Assign) -> str:
    """A subject keeps its variant when the weights change, unless that variant is no longer in use."""
    key = run.workspace_id, next(iter(subjects_of(run)), run.id), run.automation_id, command.strand.step or ""
    row = Variant(*key, command.variant, command.goal, command.until)
    if tx.insert_new([row]):
        return row.variant
    stored = tx.get(Variant, *key) or row
    if stored.variant in command.in_use:
        return stored.variant
    tx.upsert([row])
    return row.variant


def convert(tx: Transaction, events: Iterable[StoredEvent]) -> None:
    arrived = {(event.workspace_id, subject, event.name) for event in events for subject in subjects_of(event)}
    converted = [
        row
        for row in tx.fetch(Variant, sorted({key[:2] for key in arrived}))
        if row.converted_at is None and tx.now <= row.until and (row.workspace_id, row.subject, row.goal) in arrived
    ]
    for row in converted:
        row.converted_at = tx.now
    tx.upsert(converted, only=("converted_at",))
