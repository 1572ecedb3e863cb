"""Stripe's objects as Ensue's records."""

from typing import Any

from ensue.connectors.stripe import objects
from ensue.connectors.stripe.money import major
from ensue.core import ledger, records
from ensue.core.employers import company_domain
from ensue.core.errors import Invalid
from ensue.core.happenings import Fields
from ensue.core.identifiers import email_address
from ensue.core.tables import Record
from ensue.features.billing.providers.contract import Records
from ensue.features.billing.providers.stripe import terms
from ensue.language.instants import format_instant
from ensue.store.transaction import Transaction

INVOICE_STATUSES = {"draft": "draft", "open": "issued", "paid": "paid", "void": "void", "uncollectible": "canceled"}
SUBSCRIPTION_STATUSES = {
    **dict.fromkeys(("trialing", "active", "past_due", "unpaid"), "active"),
    "incomplete": "accepted",
    "incomplete_expired": "expired",
    "paused": "paused",
    "canceled": "canceled",
}


def failure_reason(charge: objects.Charge) -> str | None:
    return (charge.decline_code or charge.failure_message or "unknown") if charge.status == "failed" else None


class Found:
    """Gathers the records that some reading gave. An object with no customer has no account, and is left out."""

    def __init__(self, connection: str) -> None:
        self.records: Records = {}
        self._connection = connection
        self._cards: dict[str, set[str]] = {}  # all that a customer has
        self._email_domains: dict[str, str] = {}
        self._gone: list[tuple[str, Fields]] = []
        self._before_debit: list[Fields] = []

    def completed(self, tx: Transaction, workspace_id: int) -> Records:
        """The records, with what also follows from those already stored."""
        whole = {kind: [dict(fields) for fields in entries] for kind, entries in self.records.items()}
        for kind, fields in self._gone:
            if ledger.get(tx, workspace_id, kind, fields["id"]):
                whole.setdefault(kind, []).append(fields)
        for account_id, cards in self._cards.items():
            for card in ledger.of_account(tx, workspace_id, "payment_method", account_id):
                if card["connection"] == self._connection and card["id"] not in cards:
                    whole.setdefault("payment_method", []).append(_removed(card["id"]))
        for account in whole.get("account", ()):
            stored = tx.get(Record, workspace_id, "account", account["id"])
            if account["id"] in self._email_domains and not (stored and records.fields_of(stored).get("domain")):
                account.setdefault("domain", self._email_domains[account["id"]])
        for credit in self._before_debit:
            if ledger.get(tx, workspace_id, "credit", credit["id"]) is None:
                whole["credit"].insert(0, credit)
        return whole

    def customer(self, customer: objects.Customer, cards: list[objects.PaymentMethod]) -> None:
        self._cards[customer.id] = {card.id for card in cards}
        if customer.deleted:
            return
        email, domain = _usable(customer.email), (customer.metadata or {}).get("domain")
        given = {"id": customer.id, "name": customer.name, "billing_email": email, "domain": domain}
        self.records.setdefault("account", []).append({k: v for k, v in given.items() if v and isinstance(v, str)})
        if email and (host := company_domain(email)):
            self._email_domains[customer.id] = host
        for method in cards:
            if card := method.card:
                fields: Fields = {"cardBrand": card.brand, "cardLastFour": card.last4, "status": "active"}
                fields |= {"cardExpiryMonth": card.exp_month, "cardExpiryYear": card.exp_year}
                self._add(
                    "payment_method", method.id, customer.id, isDefault=method.id == customer.default_method, **fields
                )

    def detached_card(self, method_id: str) -> None:
        self._gone.append(("payment_method", _removed(method_id)))

    def invoice(self, invoice: objects.Invoice | None) -> None:
        if invoice is None:
            return
        currency, moments = invoice.currency, invoice.status_transitions
        self._add(
            "invoice",
            invoice.id,
            invoice.customer,
            subscriptionId=invoice.subscription_id,
            number=invoice.number,
            currency=currency,
            status=INVOICE_STATUSES[invoice.status],
            providerStatus=invoice.status,
            amount=major(invoice.amount_due, currency),
            amountPaid=major(invoice.amount_paid, currency),
            amountDue=major(invoice.owed, currency),
            issueDate=_time(moments.finalized_at),
            dueDate=_time(invoice.due_date),
            paidDate=_time(moments.paid_at),
            voidDate=_time(moments.voided_at),
            autoPay=invoice.collection_method == "charge_automatically",
            payUrl=invoice.hosted_invoice_url,
            nextRetryAt=_time(invoice.next_payment_attempt),
        )

    def deleted_invoice(self, invoice_id: str) -> None:
        self._gone.append(("invoice", {"id": invoice_id, "status": "canceled", "providerStatus": "deleted"}))

    def payment(self, charge: objects.Charge, invoice: objects.Invoice | None, *, is_retry: bool) -> None:
        self._add(
            "payment",
            charge.id,
            charge.customer or (invoice.customer if invoice else None),
            invoiceId=invoice.id if invoice else None,
            paymentMethodId=charge.payment_method,
            amount=major(charge.amount, charge.currency),
            currency=charge.currency,
            status=charge.status,
            failureReason=failure_reason(charge),
            doNotRetry=charge.forbids_retry,
            createdAt=_time(charge.created),
            # Never unset: a bank debit fails days later, in an event that has no key of ours.
            **({"isRetry": True} if is_retry else {}),
        )

    def failure_without_charge(self, invoice: objects.Invoice, attempt: str, at: int, reason: str | None) -> None:
        self._add(
            "payment",
            f"{invoice.id}:attempt:{attempt}",
            invoice.customer,
            invoiceId=invoice.id,
            amount=major(invoice.amount_remaining or invoice.amount_due, invoice.currency),
            currency=invoice.currency,
            status="failed",
            failureReason=reason or "no_charge_made",
            createdAt=_time(at),
        )

    def subscription(self, subscription: objects.Subscription | None) -> None:
        if subscription is None:
            return
        plan, yearly = terms.longest_period(subscription), terms.yearly_value(subscription)
        unit, length = (plan.interval, plan.interval_count) if plan else (None, None)
        cancel_at = subscription.planned_end
        why = subscription.cancellation_details
        nicknames = (item.price.nickname for item in subscription.items.data)
        self._add(
            "subscription",
            subscription.id,
            subscription.customer,
            name=subscription.description or ", ".join(filter(None, nicknames)) or None,
            status=SUBSCRIPTION_STATUSES[subscription.status],
            providerStatus=subscription.status,
            currency=subscription.currency,
            contractPeriodType=unit,
            contractDuration=length,
            renewalPeriodType=unit,
            renewalDuration=length,
            contractStartDate=_time(subscription.start_date),
            activatedAt=None if subscription.status.startswith("incomplete") else _time(subscription.start_date),
            contractEndDate=_time(terms.term_end(subscription)),
            currentPeriodEnd=_time(subscription.period_end),
            cancelAt=_time(cancel_at),
            endedAt=_time(subscription.ended_at),
            autoRenew=cancel_at is None and not subscription.has_ended,
            cancelationReason=(why.comment or why.feedback or why.reason) if why else None,
            acv=terms.rounded(yearly, subscription.currency),
            arr=terms.rounded(yearly, subscription.currency),
            mrr=terms.rounded(None if yearly is None else yearly / 12, subscription.currency),
        )

    def accepted_quote(self, quote: objects.Quote) -> None:
        if quote.status == "accepted":
            self._add(
                "quote",
                quote.id,
                quote.customer,
                status="signed",
                providerStatus=quote.status,
                subscriptionId=quote.subscription or quote.subscription_schedule,
                amount=major(quote.amount_total, quote.currency) if quote.currency else None,
                currency=quote.currency,
                signedAt=_time(quote.status_transitions.accepted_at),
            )

    def credit(self, customer_id: str, balance: objects.Money, debited: int) -> None:
        """Balances are not in the baseline, so one that is first seen after a debit is given its past."""
        record_id, currency = f"{customer_id}:{balance.currency}", balance.currency
        self._add("credit", record_id, customer_id, balance=major(balance.value, currency), currency=currency)
        if debited:
            self._before_debit.append(
                self.records["credit"][-1] | {"balance": major(balance.value + debited, currency)}
            )

    def usage_alert(self, triggered: objects.AlertTriggered) -> None:
        """An alert names no price or subscription, so its own id stands in for both, and its meter for the product."""
        alert = triggered.alert
        if threshold := alert.usage_threshold:
            self._add(
                "prepaid_usage",
                f"{triggered.customer}:{alert.id}",
                triggered.customer,
                priceId=alert.id,
                subscriptionVersionId=alert.id,
                productId=threshold.meter,
                productName=alert.title,
                maxUsageBeforeOverages=max(threshold.gte, 1),
                currentUsage=triggered.value,
                periodStart=_time(triggered.created),  # so that an alert that was reactivated counts anew
            )

    def _add(self, kind: str, record_id: str, account_id: str | None, **fields: Any) -> None:
        if account_id:
            whole = {"id": record_id, "accountId": account_id, "connection": self._connection, **fields}
            self.records.setdefault(kind, []).append(whole)


def _removed(method_id: str) -> Fields:
    return {"id": method_id, "status": "removed", "isDefault": False}


def _time(seconds: int | None) -> str | None:
    return None if seconds is None else format_instant(seconds * 1000)


def _usable(email: str | None) -> str | None:
    """Stripe takes addresses that mail cannot be sent to."""
    try:
        return email_address(email) if email else None
    except Invalid:
        return None
