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
    if_skipped: dict[str, Any] = {}  # its outputs where a gate skips it
    sender: str | None = None  # in place of its action's
    goes_as: str | None = None  # the action whose gates, sender and recorder it takes, if not its own
    then: "Effect | None" = None  # of a gate's check: the effect that it comes before
    checked: tuple[int, int] | None = None  # the attempt that was its last check, and when that ended
    released: bool = False  # a person has let it past the brakes


class Skip(Struct):
    """A handler's answer where there is nothing to do."""

    reason: str


class Batch(Struct):
    """What the handler of an action with `each` answers."""

    parameter: str  # each item is this input, and `shared` are the others
    items: list[Any]
    shared: dict[str, Any] = {}
    outputs: dict[str, Any] = {}
    tallies: dict[str, str] = {}  # by a step's status: the output that lists the items which ended so


class Ruling(Struct, frozen=True):
    """A gate's answer other than go. `defer` asks again at `until`; `hold` waits until `key` is released.

    `check` has a read made first, with its own `sender`, after which all gates are asked again.
    """

    verdict: Literal["skip", "defer", "hold", "check"]
    reason: str
    until: int | None = None
    key: str | None = None
    check: Effect | None = None
    for_person: bool = False  # a hold that is never asked again by itself, so it costs nothing while it lasts
