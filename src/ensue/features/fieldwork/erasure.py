"""What is stored about a contact goes with the contact. Billing records stay, since the books need them."""

from ensue.core import records
from ensue.core.tables import Record
from ensue.engine.services import Services
from ensue.features.billing.kinds import KINDS as BILLING
from ensue.store.transaction import Transaction


def erase(tx: Transaction, services: Services, contact: Record) -> list[str]:
    kept = {kind.name for kind in BILLING}
    keys = [(contact.workspace_id, kind, contact.id) for kind in services.catalog.records if kind not in kept]
    found = tx.fetch(Record, keys, by=("workspace_id", "kind", "contact_id"))
    for record in found:
        records.remove(tx, record)
    return [run_id for record in found if (run_id := records.fields_of(record).get("runId"))]
