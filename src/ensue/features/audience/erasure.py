"""Deleting a contact: at once from the audience, and then from history."""

from ensue.automations.erasure import forget_contact, forget_runs
from ensue.catalog.declarations import resolve
from ensue.core import records, subjects
from ensue.core.access import Actor
from ensue.core.tables import Record
from ensue.engine import errands
from ensue.engine.cycle import Cycle
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.audience import segments, suppressions
from ensue.features.audience.tables import Membership, Passage
from ensue.store.transaction import Transaction

_RUNS_PER_COMMIT = 100


def erase(cycle: Cycle, actor: Actor, name: str) -> Record:
    """For `engine.operate`. The contact's first hundred runs end in this transaction, and the rest right after."""
    contact = subjects.named_contact(cycle.tx, actor.workspace_id, name)
    delete(cycle.tx, actor, cycle.services, contact)
    forget_contact(cycle, contact.workspace_id, contact.id)
    return contact


def delete(tx: Transaction, actor: Actor, services: Services, contact: Record) -> None:
    fields, workspace_id = records.fields_of(contact), contact.workspace_id
    wrote_to = {run_id for eraser in services.catalog.erasers for run_id in resolve(eraser)(tx, services, contact)}
    if fields.get("email") and fields.get("unsubscribed"):
        suppressions.add(tx, actor, services.keyring, fields["email"], "unsubscribe")
    for email in records.past_values(tx, contact, "email"):
        if suppression := suppressions.lookup(tx, services.keyring, workspace_id, email):
            suppression.email = None
            tx.upsert([suppression])
    joined = segments.memberships(tx, workspace_id, [contact.id])
    tx.delete(Membership, [(workspace_id, row.segment_id, row.contact_id) for row in joined])
    tx.delete(Passage, [(workspace_id, contact.id)])
    records.remove(tx, contact)
    errands.schedule(
        tx, workspace_id, f"erase {contact.id}", tx.now, f"{__name__}:forget", [contact.id, sorted(wrote_to)]
    )


async def forget(engine: Engine, errand: errands.Errand) -> None:
    contact_id, wrote_to = errand.data

    def chunk(cycle: Cycle) -> bool:
        if not errand.hold(cycle.tx):
            return False
        if forget_contact(cycle, errand.workspace_id, contact_id):
            return True
        # A run about something else, such as an account, goes on, and is blanked when it ends.
        forget_runs(cycle, errand.workspace_id, wrote_to[:_RUNS_PER_COMMIT], halt=False)
        return False

    while await engine.operate(chunk) or (wrote_to := wrote_to[_RUNS_PER_COMMIT:]):
        pass
    await engine.write(errand.finish)
