"""One upcoming effect, as people see it."""

from typing import Any, Literal

from msgspec import Struct

from ensue.automations.kinds import Kind
from ensue.catalog.outcomes import Effect
from ensue.core.access import Actor
from ensue.machine.state import NOT_YET_KNOWN, Place

# `ahead`: its run has not reached it. `skipped`: it is ahead, and a person has said that it is not to go.
State = Literal["ahead", "queued", "deferred", "held", "skipped"]

_LONGEST_SUBJECT = 200


class Entry(Struct):
    id: str
    at: str | None  # None while it, or a step before it, is held
    kind: Kind | None  # None where only the step itself can choose between an email and a text
    state: State
    certain: bool
    depends_on: list[str]
    automation: str
    run_id: str
    step: str
    contact_id: str | None
    account_id: str | None
    to: str | None = None
    subject: str | None = None  # an email's subject, a text's words, or the invoice or subscription
    amount: Any = None
    currency: str | None = None


def entry_id(run_id: str, target: str) -> str:
    return f"{run_id}~{target}"


def split_id(given: str) -> tuple[str, str]:
    run_id, _, target = given.partition("~")
    return run_id, target


def place_of(target: str) -> Place:
    step, _, path = target.partition("@")
    return step, path


def details(effect: Effect) -> dict[str, Any]:
    request = {name: value for name, value in effect.request.items() if value != NOT_YET_KNOWN}
    names = ("subject",) if "subject" in effect.request else ("text", "invoiceId", "subscriptionId")
    subject = next((str(request[name])[:_LONGEST_SUBJECT] for name in names if request.get(name)), None)
    return {"subject": subject} | {name: request.get(name) for name in ("to", "amount", "currency")}


def who(actor: Actor) -> str:
    return f"{actor.label} ({actor.name})" if actor.label else actor.name
