"""Runs, steps and decisions in a few words."""

from typing import Any

Json = dict[str, Any]
_BRIEF = 160


def brief(value: Any) -> str:
    from ensue.language.jsoncodec import dumps

    text = "" if value is None else dumps(value)
    return text if len(text) <= _BRIEF else text[: _BRIEF - 1] + "…"


def run_note(run: Json) -> str:
    error = run["error"]
    notes = [(f"{error['step']}: " if error["step"] else "") + error["message"] if error else run["reason"]]
    if run["test"]:
        notes.insert(0, "test run")
    if run["unknown_outcomes"]:
        notes.append(f"{run['unknown_outcomes']} sent with an unknown outcome")
    return "; ".join(filter(None, notes))


def step_note(step: Json) -> str:
    outputs = step["outputs"] or {}
    if outputs.get("error"):
        return str(outputs["error"]["message"])
    if step["type"] == "trigger":
        return " ".join(filter(None, (brief(step["inputs"]), brief(step["outputs"]))))
    if outputs.get("not_sent") and step["attempts"]:
        return f"not sent: {brief(step['attempts'][-1]['request'])}"
    if "values" in outputs and step["type"] == "condition":
        return f"{step['inputs']['condition']} was {brief(outputs['result'])}{_because(outputs)}"
    if outputs.get("delivered") is False:
        return f"to {outputs['to']}; not delivered, it is in the test inbox"
    return brief({name: value for name, value in outputs.items() if value is not None} or None)


def decision_text(decision: Json) -> str:
    outcome, detail = decision["outcome"], decision["detail"]
    match outcome:
        case "started":
            return f"started {decision['run_id']}"
        case "condition_not_met":
            return f"not started: {detail['condition']} was not met{_because(detail)}"
        case "already_handled":
            return (
                f"not started: {detail['once_per']} {brief(detail.get('value'))} was handled at {detail['handled_at']}"
            )
        case "automation_off":
            return "kept until it is turned on" if detail.get("kept") else "not started: it is off"
    return f"not started: {detail['reason']}"


def _because(verdict: Json) -> str:
    absent = verdict.get("absent") or []
    facts = [
        f"{name} was {brief(value) or 'null'}"
        for name, value in verdict.get("values", {}).items()
        if name not in absent
    ]
    facts += [f"{name} was absent" for name in absent]
    if verdict.get("note") and not absent:
        facts.append(verdict["note"])
    return f" ({', '.join(facts)})" if facts else ""
