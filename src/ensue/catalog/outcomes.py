"""What handlers and gates answer."""

from typing import Any, Literal

from msgspec import Struct

FaultKind = Literal["permanent", "passing", "unauthorized", "unknown"]


class Fault(Exception):
    """An action did not succeed.

    `permanent`: no retry can help. `passing`: retry. `unauthorized`: the stored connection was refused.
    `unknown`: the request may have been carried out, so a `once` effect must not be sent again.
    """

    def __init__(
        self,
        message: str,
        kind: FaultKind = "permanent",
        *,
        status: int | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.kind = kind
        self.status = status
        self.retry_after = retry_after  # milliseconds


class Effect(Struct, omit_defaults=True):
    """A request to the outside, fixed before its first attempt. It is stored, so it holds no stored secret."""

    request: dict[str, Any]
    target: str  # concurrent calls are capped for each target, such as "host:example.com"
    connection: str | None = None
    about: dict[str, Any] = {}  # facts for gates, such as the recipient
    repeatable: bool = False  # this request of a `once` action is harmless to repeat


class Ruling(Struct, frozen=True):
    """A gate's answer other than go. `defer` asks again at `until`; `hold` waits until `key` is released."""

    verdict: Literal["skip", "defer", "hold"]
    reason: str
    until: int | None = None
    key: str | None = None
