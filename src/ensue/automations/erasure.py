"""Removing a person from the history of runs and events, a chunk at a time."""

from collections.abc import Collection

from sqlalchemy import select

from ensue.engine import latches
from ensue.engine.cycle import Cycle
from ensue.engine.intake import as_sent, keys_of
from ensue.machine.messages import Halt
from ensue.store.tables import Attempt, Decision, DigestItem, Kept, RunRow, SignalRow, StoredEvent, Variant

_CHUNK = 100


def forget_contact(cycle: Cycle, workspace_id: int, contact_id: str) -> bool:
    """End and blank the contact's runs, and remove its events. Says whether there is more to do."""
    tx, ours = cycle.tx, {"workspace_id": workspace_id, "contact_id": contact_id}
    runs = tx.select(RunRow, select(RunRow.table).filter_by(**ours).order_by(RunRow.table.c.id).limit(_CHUNK))
    forget_runs(cycle, workspace_id, [run.id for run in runs], halt=True)
    for run in runs:
        run.contact_id = None
    tx.upsert(runs, only=("contact_id",))

    events = tx.select(StoredEvent, select(StoredEvent.table).filter_by(**ours).limit(_CHUNK))
    sent = [(row, as_sent(row)) for row in events]
    tx.delete(
        SignalRow, [(workspace_id, key, row.seq) for row, event in sent for key in keys_of(cycle.services, row, event)]
    )
    tx.delete(Kept, [(workspace_id, event.only[0], row.seq) for row, event in sent if event.only])
    for by_event in (Decision, StoredEvent):
        tx.delete(by_event, [(workspace_id, row.seq) for row in events])
    for by_subject in (DigestItem, Variant):
        tx.delete(by_subject, [(workspace_id, f"c:{contact_id}")])
    return _CHUNK in (len(runs), len(events))


def forget_runs(cycle: Cycle, workspace_id: int, run_ids: Collection[str], *, halt: bool) -> None:
    """Make runs private, so that each keeps no data once it has ended."""
    tx, driver = cycle.tx, cycle.driver
    rows = sorted(tx.fetch(RunRow, [(workspace_id, run_id) for run_id in run_ids]), key=lambda row: row.id)
    driver.workset.lock({(workspace_id, row.root_id) for row in rows})
    for row in rows:  # callers first, or one would take its subroutine's end for a failure
        run = driver.workset.run(workspace_id, row.id)
        run.state.run.private = True
        if halt:
            driver.signal(run, Halt("the contact was deleted"))
            driver.drive()
        if run.state.run.latch:
            latches.note(tx, run.row, run.state.run)
        tx.execute(Attempt.table.update().filter_by(workspace_id=workspace_id, run_id=row.id).values(detail="{}"))
