"""A service business's names for what happens to billing's invoices and payments."""

from collections.abc import Iterator
from datetime import timedelta

from ensue.core import offsets
from ensue.core.happenings import NEVER, Deadline, Fields, Happening, Surroundings
from ensue.features.billing import invoices
from ensue.features.fieldwork import progress

_UNSENT = ("draft", "upcoming", "pending_approval", "scheduled")
_DAY = timedelta(days=1)


def changes(around: Surroundings, before: Fields | None, invoice: Fields) -> Iterator[Happening]:
    was = before["status"] if before else "draft"
    if invoice["status"] in invoices.OWED and was in _UNSENT:
        yield progress.happening(around, "invoice.sent", invoice, "issueDate", by=("dueDate",), key=invoice["id"])
    elif invoice["status"] == "paid" and was != "paid":
        yield progress.happening(around, "invoice.paid", invoice, "paidDate", "issueDate", by=("dueDate",))


def payment_changes(around: Surroundings, before: Fields | None, payment: Fields) -> Iterator[Happening]:
    if payment["status"] == "failed" and (before is None or before["status"] != "failed"):
        yield progress.happening(around, "payment.failed", payment, "createdAt", key=payment["id"])


def deadlines(around: Surroundings, invoice: Fields) -> Iterator[Deadline]:
    wanted = around.once(offsets.wanted)
    if not wanted or invoice["status"] not in invoices.OWED or invoices.is_settled(invoice):
        return
    if (due := invoices.due_day(around, invoice)) is None:
        return
    for name, field, sign in (("invoice.due", "daysBefore", -1), ("invoice.overdue", "daysAfter", 1)):
        for offset in wanted.get(name, ()):
            day, payload = (
                due + sign * offset.days * _DAY,
                progress.payload(around, name, invoice) | {field: offset.days},
            )
            start, end = around.midnight(invoice, day), around.midnight(invoice, day + _DAY)
            late_until = NEVER if sign > 0 else around.midnight(invoice, due + _DAY)
            yield Deadline(start, end, name, f"{invoice['id']}:{due}:{offset.days}", payload, offset.since, late_until)
