"""Removing what syncs no longer need: disowned rows, old conflicts, and what is held of an erased contact."""

from sqlalchemy import or_, select

from ensue.core import subjects
from ensue.core.tables import Record
from ensue.engine import errands
from ensue.engine.engine import Engine
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.features.crm.sync.tables import Conflict, Creation, Pair, Pending, Sighting
from ensue.store.transaction import Transaction

_CHUNK = 1000
_WITHHELD = "The CRM refused it, in words that named a contact who has since been erased"


def disown(tx: Transaction, workspace_id: int, sync_id: str) -> None:
    errands.schedule(tx, workspace_id, f"sync-purge {sync_id}", tx.now, f"{__name__}:purge", sync_id)


async def purge(engine: Engine, errand: errands.Errand) -> None:
    def chunk(tx: Transaction) -> None:
        if not errand.hold(tx):
            return
        for row_type in (Pair, Pending, Creation, Conflict, Sighting):
            table = row_type.table
            ours = table.c.workspace_id == errand.workspace_id, table.c.sync_id == errand.data
            if keys := tx.execute(select(*table.primary_key).where(*ours).limit(_CHUNK)).all():
                tx.delete(row_type, list(map(tuple, keys)))
                errand.finish(tx, tx.now)
                return
        errand.finish(tx)

    await engine.write(chunk)


def sweep(sweep: Sweep) -> str | None:
    old, cursor = sweep.oldest(Conflict, ("at", "id"), lambda row: row.at)
    sweep.tx.delete(Conflict, [(row.workspace_id, row.sync_id, row.id) for row in old])
    return cursor


def erase(tx: Transaction, services: Services, contact: Record) -> list[str]:
    """The pair itself stays: without it, a record that is then deleted from one CRM would be copied back."""
    ours, addresses = {"workspace_id": contact.workspace_id}, sorted(subjects.addresses_of(tx, contact))
    tx.execute(Pair.table.update().filter_by(**ours).where(Pair.table.c.email.in_(addresses)).values(email=None))
    tx.execute(Conflict.table.delete().filter_by(**ours).where(Conflict.table.c.email.in_(addresses)))
    quoting = or_(*(Pending.table.c.problem.icontains(address, autoescape=True) for address in addresses))
    tx.execute(Pending.table.update().filter_by(**ours).where(quoting).values(problem=_WITHHELD))
    return []
