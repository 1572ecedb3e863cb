"""Runs, steps and decisions as the API gives them, in the sentences of `ensue why`."""

from typing import Any

from ensue.automations.why import wording
from ensue.automations.why.wording import brief

__all__ = ["brief", "decision_text", "run_note", "step_note", "wait_note"]

Json = dict[str, Any]


def run_note(run: Json) -> str:
    notes = ["test run" if run["test"] else None, wording.ending(run["status"], run["reason"], run["error"])]
    if run["unknown_outcomes"]:
        notes.append(f"{run['unknown_outcomes']} sent with an unknown outcome")
    return "; ".join(filter(None, notes))


def step_note(step: Json) -> str:
    outputs = step["outputs"] or {}
    if step["type"] == "trigger":
        return " ".join(filter(None, (brief(step["inputs"]), brief(step["outputs"]))))
    if outputs.get("not_sent") and step["attempts"]:
        return f"not sent: {brief(step['attempts'][-1]['request'])}"
    said = wording.step(step["type"], step["status"], step["inputs"], outputs)
    return said or brief({name: value for name, value in outputs.items() if value is not None} or None)


def wait_note(wait: Json) -> str:
    return f"Now at '{wait['step']}', {wording.waiting(wait['until'], wait['reason'])}"


def decision_text(decision: Json) -> str:
    return wording.decision(decision["outcome"], decision["detail"], decision["run_id"])
