"""What a billing system may answer. The fields of a record are checked by those who know its kind."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ensue.connectors.charges import Obstacle


class Checked(Struct):
    name: str


class InvoiceAnswer(Struct):
    invoice: dict[str, Any] | None


class SubscriptionAnswer(Struct):
    subscription: dict[str, Any] | None


class Paid(Struct):
    status: Literal["succeeded", "failed", "pending", "skipped"]
    invoice: dict[str, Any]
    payment: dict[str, Any] | None = None
    reason: Obstacle | None = None

    def __post_init__(self) -> None:
        if self.status == "skipped" and self.reason is None:
            raise ValueError("a skipped charge needs a `reason`")
        if self.status != "skipped" and self.payment is None:
            raise ValueError(f"the status '{self.status}' needs a `payment`")


class Cancelled(Struct):
    subscription: dict[str, Any]


class PaymentPage(Struct):
    url: Annotated[str, Meta(pattern=r"\Ahttps?://[!-~]+\Z")] | None
