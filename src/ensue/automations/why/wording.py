"""Decisions, steps and runs as sentences. `why`, `ensue runs` and `ensue simulate` all take theirs from here."""

from collections.abc import Mapping
from typing import Any

from ensue.language.instants import load_zone, parse_instant, to_datetime
from ensue.language.jsoncodec import dumps

Json = Mapping[str, Any]

_BRIEF = 160
_SKIPS = {
    "unsubscribed": "they have unsubscribed",
    "opted_out": "they have opted out of this topic",
    "suppressed": "the address is on the suppression list",
    "stopped": "they have texted STOP",
    "contact_deleted": "the contact was deleted",
    "address_changed": "the address now belongs to another contact",
    "number_changed": "their number has changed",
    "frequency_cap": "the frequency cap was reached",
    "invoice_settled": "the invoice was settled",
    "invoice_not_issued": "the invoice is not issued",
    "payment_pending": "a payment is pending",
    "card_replaced": "the card was replaced",
    "not_renewing": "the subscription is not renewing",
}
_DEPARTURES = {"timed_out": "timed out", "received": "got its answer", "rejected": "was rejected"}
_FATES = {
    "sent": "was sent",
    "test_inbox": "was not delivered: it is in the test inbox",
    "failed": "failed",
    "outcome_unknown": "may or may not have gone out",
}


def brief(value: Any) -> str:
    text = "" if value is None else dumps(value)
    return text if len(text) <= _BRIEF else text[: _BRIEF - 1] + "…"


def local(at: int | str, zone: str) -> str:
    moment = to_datetime(parse_instant(at) if isinstance(at, str) else at, load_zone(zone))
    return f"{moment:%Y-%m-%d %H:%M %Z}"


def either(names: list[str]) -> str:
    return " or ".join(f"'{name}'" for name in names)


def verdict(condition: str, is_true: bool, found: Json) -> str:
    absent = found.get("absent") or []
    values = found.get("values") or {}
    facts = [f"{name} was {brief(value) or 'null'}" for name, value in values.items() if name not in absent]
    facts += [f"{name} was absent" for name in absent]
    if found.get("note") and not absent:
        facts.append(found["note"])
    return f"`{condition}` was {brief(is_true)}" + (f" because {' and '.join(facts)}" if facts else "")


def decision(outcome: str, detail: Json, run_id: str | None, zone: str = "UTC") -> str:
    """A private or withheld decision lacks some or all of its detail."""
    match outcome:
        case "started":
            held = f": {verdict(detail['condition'], True, detail)}" if "condition" in detail else ""
            return f"started {run_id}{held}"
        case "condition_not_met" if "condition" in detail:
            return f"not started: {verdict(detail['condition'], False, detail)}"
        case "already_handled" if "handled_at" in detail:
            what = (
                f"{detail['once_per']} {brief(detail['value'])}" if "value" in detail else f"its {detail['once_per']}"
            )
            return f"not started: {what} was already handled on {local(detail['handled_at'], zone)}"
        case "automation_off":
            return "kept until the automation is turned on" if detail.get("kept") else "not started: it was off"
    return f"not started: {detail.get('reason') or outcome.replace('_', ' ')}"


def skip(reason: str | None) -> str:
    return f"skipped: {_SKIPS.get(reason, reason)}" if reason else "skipped"


def step(kind: str, status: str, inputs: Json | None, outputs: Json | None, left_by: str | None = None) -> str | None:
    """None for a step that simply did its work. A private run's steps come without inputs and outputs."""
    inputs, outputs = inputs or {}, outputs or {}
    if status == "error":
        return f"failed: {outputs['error']['message']}" if outputs.get("error") else "failed"
    if status == "skipped":
        return skip(outputs.get("reason"))
    if status == "outcome_unknown":
        return "may or may not have gone out" + (f": {outputs['reason']}" if outputs.get("reason") else "")
    if status == "cancelled":
        return "cancelled before it was done"
    if kind == "condition" and "values" in outputs:
        return verdict(inputs.get("condition", "its condition"), outputs["result"], outputs)
    if left_by in ("met", "not_met"):
        return f"its condition was {brief(left_by == 'met')}"
    if kind == "wait_for_event" and "received" in outputs:
        if outputs["received"]:
            return f"'{outputs['event_name']}' came" if outputs.get("event_name") else "its event came"
        return f"timed out: no {either(inputs.get('events', []))} that counted came in time"
    if outputs.get("not_sent") is True:
        return "not sent, since this is a test"
    if isinstance(outputs.get("delivered"), bool) and isinstance(outputs.get("to"), str):  # a user may name outputs so
        return message("mail" if "@" in outputs["to"] else "text", outputs["to"], None, _status(outputs))
    if kind == "split" and left_by:
        return f"took the variant '{left_by}'"
    return _DEPARTURES.get(left_by or "")


def _status(outputs: Json) -> str:
    return "sent" if outputs["delivered"] else "test_inbox"


def message(noun: str, to: str | None, subject: str | None, status: str, reason: str | None = None) -> str:
    what = " ".join(filter(None, ("the", noun, subject and brief(subject), to and f"to {to}")))
    return f"{what} {_FATES.get(status) or (f'was {skip(reason)}' if reason else 'was not sent')}"


def held(until: int | None, reason: str | None, zone: str) -> str:
    return "held" + (f" until {local(until, zone)}" if until else "") + (f": {reason}" if reason else "")


def waiting(until: int | str | None, reason: str | None, zone: str = "UTC") -> str:
    end = f" until {local(until, zone)}" if until else ""
    if reason and reason.startswith("waiting"):
        return reason + end
    return f"waiting{end}" + (f": {reason}" if reason else "")


def ending(status: str, reason: str | None, error: Json | None) -> str | None:
    """None for a run that is live, or simply reached its end."""
    if error:
        return "failed" + (f" at '{error['step']}'" if error["step"] else "") + f": {error['message']}"
    return reason or (status if status in ("halted", "missed") else None)
