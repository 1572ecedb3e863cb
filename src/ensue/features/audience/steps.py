"""The steps that change the contact that a run is about."""

from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.core import records, subjects
from ensue.core.errors import Refused
from ensue.core.tables import Record
from ensue.engine.context import Context, Readiness
from ensue.features.audience import erasure, naming, segments, topics
from ensue.features.audience.tables import Passage, Segment, Topic
from ensue.language.durations import parse_duration
from ensue.store.tables import RunRow, StepRow

_ALWAYS_LAPSES_MS = 180 * 86_400_000


def add_to_segment(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    contact, segment = _contact(context), segments.ensure(context.tx, context.actor, inputs["segment_id"])
    return {"segment_id": segment.id, "added": bool(segments.add(context.tx, context.actor, segment, [contact.id]))}


def contact_update(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    # A null removes a name, but an answer that is missing must not undo an opt-out or empty the properties.
    changes = {name: value for name, value in inputs.items() if value is not None or name.endswith("_name")}
    before = _contact(context)
    after = subjects.upsert_contact(context.tx, context.actor, {**changes, "id": before.id})
    return {"contact_id": after.id, "changed": after.version != before.version}


def contact_delete(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    erasure.delete(context.tx, context.actor, context.services, _contact(context))
    return {"stop": True, "reason": "the contact was deleted"}


def topic_update(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    contact, topic = _contact(context), topics.find(context.tx, context.actor, inputs["topic_id"])
    email = records.fields_of(contact).get("email")
    if email is None:
        raise Fault(f"the contact '{contact.id}' has no email address")
    subscribed = inputs["subscription"] == "opt_in"
    changed = topics.choose(context.tx, context.actor, context.services.keyring, topic, email, subscribed)
    return {"topic_id": topic.id, "changed": changed}


def skip_repeats(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    tx, run = context.tx, context.run
    if inputs["skip"] == "for" and inputs.get("duration") is None:
        raise Fault("'skip: for' needs a 'duration'")
    key = run.workspace_id, _contact(context).id, run.automation_id, context.place[0]
    ours = Passage(*key, run.id, tx.now, tx.now)
    last = None if tx.insert_new([ours]) else tx.get(Passage, *key, lock="wait")
    if last is not None and last.run_id != run.id and _blocks(context, last, inputs.get("duration")):
        last.arrived_at = tx.now
        tx.upsert([last])
        return {"skipped": True, "reason": "skip_repeats", "blocking_run_id": last.run_id, "stop": True}
    tx.upsert([ours])
    return {"skipped": False, "blocking_run_id": None}


def _blocks(context: Context, last: Passage, duration: Any) -> bool:
    tx = context.tx
    if duration is None:
        frees_at = last.arrived_at + _ALWAYS_LAPSES_MS
    else:
        frees_at = parse_duration(duration).after(last.passed_at, context.state.history.zone())
    earlier = tx.get(RunRow, last.workspace_id, last.run_id) if tx.now < frees_at else None
    if earlier is None or earlier.status != "error":
        return tx.now < frees_at
    # A run that failed before it mailed anything has not used up the contact's turn.
    steps = tx.fetch(StepRow, [(last.workspace_id, last.run_id)])
    return any(step.type == "send_email" and step.status in ("success", "outcome_unknown") for step in steps)


def segment_is_ready(step: Readiness) -> list[str]:
    name = step.constants.get("segment_id") or ""
    return _missing(step, Segment, name) if name.startswith("seg_") else []


def topic_is_ready(step: Readiness) -> list[str]:
    return _missing(step, Topic, step.constants["topic_id"]) if "topic_id" in step.constants else []


def skip_is_ready(step: Readiness) -> list[str]:
    has_duration = step.constants.get("duration") is not None or "duration" in step.varying
    return ["'skip: for' needs a 'duration'"] if step.constants.get("skip") == "for" and not has_duration else []


def _missing(step: Readiness, kind: type[naming.Named], name: str) -> list[str]:
    try:
        naming.find(step.tx, kind, step.workspace_id, name)
    except Refused as refusal:
        return [str(refusal)]
    return []


def _contact(context: Context) -> Record:
    run, test = context.run, context.state.run.test
    if test and test.contact:  # made for this step alone, whose writes a test run undoes
        return subjects.upsert_contact(context.tx, context.actor, {"email": test.contact["email"]})
    if run.contact_id is None:
        raise Fault("the run is about no contact; send its event with an 'email'")
    return records.find(context.tx, run.workspace_id, "contact", run.contact_id)
