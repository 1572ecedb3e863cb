"""The dunning recipe's scenario, told as a story for each customer."""

from collections.abc import Iterator
from typing import Any

from ensue import recipes
from ensue.language.instants import parse_instant
from ensue.language.money import money
from ensue.simulate.scenario import read_scenario
from ensue.simulate.simulation import simulate

Json = dict[str, Any]
_DAY_MS = 86_400_000


def story() -> Iterator[tuple[str, list[tuple[str, str]]]]:
    scenario = read_scenario(recipes.files_of("dunning")[1])
    names = {record["id"]: record.get("name") for record in scenario.value["records"]}
    for run in simulate(scenario).runs:
        lines = [(step["started_at"], text) for step in run["steps"] if (text := _told(step))]
        if run["reason"]:
            lines.append((run["finished_at"], "The invoice is paid. The run ends, and nothing more is sent."))
        start = parse_instant(run["started_at"])
        yield names[run["account_id"]], [(f"Day {(parse_instant(at) - start) // _DAY_MS}", text) for at, text in lines]


def _told(step: Json) -> str | None:
    inputs, outputs = step["inputs"], step["outputs"] or {}
    if step["type"] == "trigger":
        return f"A payment of {money(inputs['amount'], inputs['currency'])} fails: {inputs['failureReason']}."
    if step["type"] == "retry_invoice_payment":
        why = outputs["failureReason"] or outputs["reason"]
        return f"Retry the card: {outputs['status']}{f' ({why})' if why else ''}."
    if step["type"] == "cancel_subscription":
        return "Cancel the subscription."
    if "to" in outputs:
        return f'Email {outputs["to"]}: "{step["attempts"][-1]["request"]["subject"]}"'
    return None
