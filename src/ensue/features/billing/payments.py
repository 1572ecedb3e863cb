"""Payments and stored cards: their events, and which card is used."""

from collections.abc import Iterator
from datetime import date

from ensue.connectors.charges import FINAL_DECLINES
from ensue.core import ledger
from ensue.core.happenings import Deadline, Fields, Happening, Surroundings, present
from ensue.store.transaction import Transaction


def changes(around: Surroundings, before: Fields | None, payment: Fields) -> Iterator[Happening]:
    if payment["status"] == "failed" and (before is None or before["status"] != "failed"):
        payload = {
            "paymentId": payment["id"],
            **present(payment, "accountId", "invoiceId", "paymentMethodId", "amount", "currency"),
            "failureReason": payment["failureReason"] or "unknown",
        }
        yield Happening("payment_failed", payload, around.instant(payment, "createdAt"), payment["id"])


def card_deadlines(around: Surroundings, card: Fields) -> Iterator[Deadline]:
    year, month = card["cardExpiryYear"], card["cardExpiryMonth"]
    if year is None or month is None or card["status"] != "active":
        return
    start, end = (around.midnight(card, date(year + m // 12, m % 12 + 1, 1)) for m in (month - 1, month))
    named = "accountId", "cardBrand", "cardLastFour", "cardExpiryMonth", "cardExpiryYear", "isDefault"
    payload = {"paymentMethodId": card["id"], **present(card, *named)}
    yield Deadline(start, end, "card_expiring", f"{card['id']}:{year}-{month:02}", payload)


def method_for(tx: Transaction, workspace_id: int, account_id: str, named: str | None) -> Fields:
    """The payment method that a charge would use: the named one, else the default, else the only one."""
    methods = [m for m in ledger.of_account(tx, workspace_id, "payment_method", account_id) if m["status"] == "active"]
    if named:
        return next((method for method in methods if method["id"] == named), {"id": named})
    defaults = [method for method in methods if method["isDefault"]] or methods
    return defaults[0] if len(defaults) == 1 else {}


def forbids_retry(payment: Fields, method_id: str | None) -> bool:
    """Only a payment method that is known to be another one may be tried after such a decline."""
    is_final = payment.get("doNotRetry") or payment["failureReason"] in FINAL_DECLINES
    return bool(is_final) and (not method_id or payment["paymentMethodId"] in (None, method_id))
