"""What follows from an invoice's fields, and from its due date."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from decimal import localcontext
from typing import Any

from ensue.core.happenings import Deadline, Fields, Happening, Surroundings, present

CLOSED = ("paid", "void", "canceled")
OWED = ("issued", "overdue")
_CLOSING_DATES = {"paid": "paidDate", "void": "voidDate"}


def amount_due(invoice: Mapping[str, Any]) -> Any:
    if invoice["status"] in CLOSED:
        return 0
    if invoice.get("amountDue") is not None:
        return invoice["amountDue"]
    with localcontext(prec=64):
        return max(0, invoice["amount"] - invoice.get("amountPaid", 0))


def is_settled(invoice: Mapping[str, Any]) -> bool:
    return invoice["status"] in CLOSED or (invoice["status"] in OWED and amount_due(invoice) <= 0)


def due_day(around: Surroundings, invoice: Fields) -> date | None:
    due = around.instant(invoice, "dueDate")
    return None if due is None else around.day(invoice, due)


def complete(around: Surroundings, invoice: Fields, changes: Fields) -> None:
    if "amountDue" not in changes and not changes.keys().isdisjoint(("amount", "amountPaid")):
        invoice.pop("amountDue", None)  # it was given for other amounts
    if invoice["status"] == "paid" and "amountPaid" in changes:
        invoice["amountDue"] = 0  # so `view` believes that amount
    elif changes.get("status") == "paid" and invoice.get("amountDue") == 0:
        invoice["amountPaid"] = max(invoice["amount"], invoice.get("amountPaid", 0))
    start = _overdue_from(around, invoice)
    if start is not None and start <= around.now:
        invoice["status"] = "overdue"
    elif invoice["status"] == "overdue" and "dueDate" in changes and "status" not in changes:
        invoice["status"] = "issued"


def view(around: Surroundings, invoice: Fields) -> None:
    if invoice["status"] == "paid" and invoice["amountDue"] != 0:  # not stored, or it would outlast a reopening
        invoice["amountPaid"] = max(invoice["amount"], invoice["amountPaid"])
    day, invoice["amountDue"] = due_day(around, invoice), amount_due(invoice)
    days = None if day is None else (day - around.day(invoice, around.now)).days
    invoice["dueInDays"] = days
    invoice["overdueDays"] = max(0, -days) if days and invoice["status"] in OWED and not is_settled(invoice) else 0


def changes(around: Surroundings, before: Fields | None, invoice: Fields) -> Iterator[Happening]:
    if before is not None and before["status"] == invoice["status"]:
        return
    deadline = next(deadlines(around, invoice), None) if invoice["status"] == "overdue" else None
    if deadline is None or deadline.start > around.now:  # else the deadline emits it
        payload = _payload(invoice, invoice["status"])
        yield Happening("invoice_status_updated", payload, dated(around, invoice), deadline.key if deadline else None)


def dated(around: Surroundings, invoice: Fields) -> int | None:
    """When it came to be as it is, as far as its dates tell."""
    return around.dated(invoice, _CLOSING_DATES.get(invoice["status"], "issueDate"), "issueDate", by=("dueDate",))


def deadlines(around: Surroundings, invoice: Fields) -> Iterator[Deadline]:
    if (start := _overdue_from(around, invoice)) is not None:
        key = f"{invoice['id']}:{due_day(around, invoice)}"
        yield Deadline(start, name="invoice_status_updated", key=key, payload=_payload(invoice, "overdue"))


def _overdue_from(around: Surroundings, invoice: Fields) -> int | None:
    day = due_day(around, invoice) if invoice["status"] in OWED and not is_settled(invoice) else None
    return None if day is None else around.midnight(invoice, day + timedelta(days=1))


def _payload(invoice: Fields, status: str) -> Fields:
    payload = {"invoiceId": invoice["id"], "accountId": invoice["accountId"], "status": status}
    return payload | present(invoice, "externalReference")
