"""The log of intended charges. It keeps two from overlapping, and tells Ensue's own failed payments from others."""

from sqlalchemy import select

from ensue.catalog.outcomes import Fault
from ensue.core import ledger
from ensue.core.errors import Invalid
from ensue.core.events import NewEvent
from ensue.core.identifiers import identifier
from ensue.features.billing.tables import Charge
from ensue.machine.state import LIVE
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

_LONGEST_RETRY_GAP_MS = 5 * 3_600_000
_LONGEST_CALL_MS = 300_000


def find(tx: Transaction, workspace_id: int, invoice_id: str, key: str) -> Charge | None:
    return tx.get(Charge, workspace_id, invoice_id, key)


def begin(tx: Transaction, charge: Charge) -> None:
    tx.lock([f"charge {charge.workspace_id} {charge.invoice_id}"])
    others = tx.fetch(Charge, [(charge.workspace_id, charge.invoice_id)])
    # The older intent goes first, or two that were both cut short would wait for each other.
    ahead = [other for other in others if (other.first_tried_at, other.key) < (charge.first_tried_at, charge.key)]
    is_new = all(other.key != charge.key for other in others)
    if any(_is_open(tx, other) for other in (others if is_new else ahead)):
        raise Fault("another charge of this invoice is under way", "passing")
    tx.upsert([charge], only=("last_tried_at",))


def finish(tx: Transaction, charge: Charge) -> None:
    tx.upsert([charge], only=("payment_id", "outputs"))


def screen(tx: Transaction, event: NewEvent) -> str | None:
    """The billing system may report a failure before it answers the call that caused it, so an open charge counts."""
    try:
        invoice_id, payment_id = (identifier(event.payload.get(name), name) for name in ("invoiceId", "paymentId"))
    except Invalid:
        return None
    charges = tx.fetch(Charge, [(event.workspace_id, invoice_id)])
    if not charges:
        return None
    payment = ledger.get(tx, event.workspace_id, "payment", payment_id) or {}
    if payment.get("isRetry") or any(charge.payment_id == payment_id or _is_open(tx, charge) for charge in charges):
        return "this is the failure of Ensue's own retry, which starts no second chase"
    return None


def _is_open(tx: Transaction, charge: Charge) -> bool:
    age = tx.now - charge.last_tried_at
    if charge.outputs is not None or age > _LONGEST_RETRY_GAP_MS:
        return False
    status = select(RunRow.table.c.status).filter_by(workspace_id=charge.workspace_id, id=charge.run_id)
    return age < _LONGEST_CALL_MS or tx.execute(status).scalar() in LIVE
