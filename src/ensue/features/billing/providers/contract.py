"""What a kind of billing connection must do. Each is a module with the functions of `Provider`.

They raise `Fault`, note `call.request` and `call.response` without secrets, and store nothing themselves.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal, Protocol

from msgspec import Struct

from ensue.connectors.charges import Obstacle
from ensue.engine.context import Call
from ensue.engine.services import Services

KEY_PREFIX = "ensue_"  # of a charge's key, by which a billing system's events show that Ensue asked for it

# By kind of record: the fields of each, with its `id`, as `ledger.put_many` takes them.
Records = dict[str, list[dict[str, Any]]]


class ChargeOrder(Struct):
    invoice_id: str
    key: str  # the same on every attempt at this one intended charge
    payment_method_id: str | None
    amount: Decimal | None  # what Ensue last knew to be due
    currency: str | None
    first_tried_at: int | None  # set where an earlier attempt may have got through


class Charged(Struct):
    """A decline is `failed`, with its `failure_reason`. Where no charge was made it is `skipped`, with its `reason`."""

    status: Literal["succeeded", "failed", "pending", "skipped"]
    records: Records  # the invoice and the payment, as they now stand
    payment_id: str | None = None
    payment_method_id: str | None = None
    failure_reason: str | None = None
    reason: Obstacle | None = None


class CancelOrder(Struct):
    subscription_id: str
    key: str
    when: Literal["now", "period_end", "term_end"]
    at: int | None  # for `term_end`: when Ensue knows the term to end
    reason: str | None


class Provider(Protocol):
    async def get(self, call: Call, kind: Literal["invoice", "subscription"], record_id: str) -> Records:
        """The record as it stands now. Empty where the system does not know it."""

    async def pay(self, call: Call, order: ChargeOrder) -> Charged: ...

    async def cancel(self, call: Call, order: CancelOrder) -> Records:
        """Harmless to repeat. Gives the subscription as it then stands."""

    async def payment_page(
        self, services: Services, settings: Mapping[str, Any], account_id: str, return_url: str
    ) -> str | None:
        """Where this customer can change their payment method just now, if there is such a page."""
