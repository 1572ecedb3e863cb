"""A recipe's scenario, played and told in plain words."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import Struct

from ensue import recipes
from ensue.language.instants import parse_instant
from ensue.language.money import money
from ensue.simulate.scenario import read_scenario
from ensue.simulate.simulation import simulate

Json = dict[str, Any]

_DAY_MS = 86_400_000
_LINK = re.compile(r"https://\S+")
_UNTOLD = ("trigger", "condition", "parallel", "skip_repeats", "notify_staff", "get_invoice", "get_invoices")


class Moment(Struct):
    day: int  # from 1, when the run began
    text: str


class Story(Struct):
    about: str | None
    moments: list[Moment]


class Tryout(Struct):
    description: str
    stories: list[Story]


@cache
def try_out(name: str) -> Tryout:
    """It blocks, and runs an event loop of its own."""
    scenario = read_scenario(recipes.files_of(name)[1])
    names = {record["id"]: record.get("name") for record in scenario.value.get("records", ())}
    report, stories = simulate(scenario), []
    causes = {decision["run_id"]: decision["event_name"] for decision in report.decisions}
    for run in report.runs:
        payload = run["steps"][0]["inputs"]
        if "scheduledAt" in payload and not _recipients(run):
            continue  # a morning with nobody to write to
        start = parse_instant(run["started_at"])
        moments = [Moment(1, _opening(causes[run["id"]], payload))]
        moments += [Moment((parse_instant(at) - start) // _DAY_MS + 1, text) for at, text in _moments(run)]
        stories.append(Story(names.get(run["account_id"]) or next(iter(_recipients(run)), None), moments))
    return Tryout(scenario.value["description"], stories)


def _opening(event_name: str, payload: Json) -> str:
    if "scheduledAt" in payload:
        return "The scheduled time comes."
    has_amount = payload.get("amount") is not None and payload.get("currency")
    return _words(event_name) + (f": {money(payload['amount'], payload['currency'])}." if has_amount else ".")


def _recipients(run: Json) -> list[str]:
    steps = (step for step in run["steps"] if step["type"] != "send_staff_notice")
    return [to for step in steps if isinstance(to := (step["outputs"] or {}).get("to"), str)]


def _moments(run: Json) -> Iterator[tuple[str, str]]:
    for step in run["steps"]:
        if step["type"] not in _UNTOLD and not step["type"].endswith("_bulk"):
            is_wait = step["type"] in ("delay", "wait_for_event")
            yield step["started_at"] if is_wait else step["finished_at"], _told(step)
    ending = "The run ends."
    if exited := re.match(r"exited on '(.+?)'", run["reason"] or ""):
        why = "The invoice is settled" if exited[1] == "invoice_status_updated" else _words(exited[1])
        ending = f"{why}, so the run ends early. Nothing more is sent."
    elif run["reason"] == "skip_repeats":
        ending = "They were contacted only lately, so nothing is sent."
    yield run["finished_at"] or run["started_at"], ending


def _told(step: Json) -> str:
    kind, inputs, outputs = step["type"], step["inputs"] or {}, step["outputs"] or {}
    attempt = step["attempts"][-1] if step["attempts"] else {}
    request = attempt.get("request") or {}
    if kind == "delay":
        return f"Wait {inputs['duration']}." if "duration" in inputs else "Wait until it is time."
    if kind == "wait_for_event":
        return f"Wait for: {_words(step['key']).lower()}."
    if kind == "split":
        return f"Pick a variant: {outputs.get('variant')}."
    if step["status"] != "success":
        why = attempt.get("reason") or outputs.get("reason")
        return f"{_words(kind)}: not done{f' ({why})' if why else ''}.".replace("_", " ")
    if kind == "retry_invoice_payment":
        why = outputs["failureReason"] or outputs["reason"]
        return f"Retry the card: {outputs['status']}{f' ({why})' if why else ''}.".replace("_", " ")
    if "to" in outputs and request:
        verb, said = ("Email", request["subject"]) if "subject" in request else ("Text", request["text"])
        return f"{verb} {outputs['to']}: “{_LINK.sub('(a link)', said)}”"
    return f"{_words(kind)}: “{inputs['title']}”" if "title" in inputs else f"{_words(kind)}."


def _words(name: str) -> str:
    spaced = re.sub(r"[_.]", " ", name).capitalize()
    return re.sub(r"\b(crm|sms)\b", lambda short: short[0].upper(), spaced, flags=re.IGNORECASE)
