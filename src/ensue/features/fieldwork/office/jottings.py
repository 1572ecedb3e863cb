"""`create_task` and `add_note`."""

from ensue.catalog.outcomes import Fault
from ensue.core import ledger
from ensue.core.happenings import Fields, present
from ensue.engine.context import Context
from ensue.features.fieldwork.office import origin
from ensue.language.durations import parse_duration
from ensue.language.instants import format_instant


def create_task(context: Context, inputs: Fields) -> Fields:
    task = {"title": _filled(inputs, "title"), "status": "open", **present(inputs, "description", "assignee")}
    if inputs.get("due_in") is not None:
        due = parse_duration(inputs["due_in"]).after(context.tx.now, context.state.history.zone())
        task["dueAt"] = format_instant(due)
    return {"id": _store(context, "task", task), "dueAt": task.get("dueAt")}


def add_note(context: Context, inputs: Fields) -> Fields:
    return {"id": _store(context, "note", {"text": _filled(inputs, "text")})}


def _filled(inputs: Fields, name: str) -> str:
    text: str = inputs[name]
    if not text.strip():
        raise Fault(f"'{name}' is empty")
    return text


def _store(context: Context, kind: str, fields: Fields) -> str:
    record_id = origin.record_id(context, kind)
    ledger.put_many(context.tx, context.actor, kind, [{"id": record_id, **origin.fields(context), **fields}])
    return record_id
