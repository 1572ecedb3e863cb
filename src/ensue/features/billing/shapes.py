"""The invoice and the subscription as lookups give them."""

from dataclasses import replace

from ensue.catalog.declarations import RecordKind
from ensue.catalog.fields import Field
from ensue.features.billing.kinds import INVOICE, SUBSCRIPTION


def _shape(kind: RecordKind, names: str) -> tuple[Field, ...]:
    known = {field.name: field for field in (Field("id"), *kind.fields, *kind.computed)}
    return tuple(replace(known[name], required=False, default=None, description="") for name in names.split())


SHAPES = {
    "invoice": _shape(
        INVOICE,
        "id accountId subscriptionId currency status amount amountPaid amountDue issueDate dueDate overdueDays "
        "dueInDays autoPay paidDate voidDate tagIds number payUrl",
    ),
    "subscription": _shape(
        SUBSCRIPTION,
        "id name accountId status currency contractPeriodType contractDuration contractStartDate contractEndDate "
        "activatedAt endedAt autoRenew renewalPeriodType renewalDuration cancelationReason daysUntilRenewal "
        "signedByCustomer customerName acv arr mrr tagIds cancelAt",
    ),
}
