"""`add_tag` and `remove_tag`."""

from collections.abc import Callable

from ensue.catalog.outcomes import Fault
from ensue.core import ledger, records, subjects
from ensue.core.happenings import Fields
from ensue.core.identifiers import identifier, tag_list
from ensue.core.tables import Record
from ensue.engine.context import Context
from ensue.features.fieldwork.office import origin


def add_tag(context: Context, inputs: Fields) -> Fields:
    return _change(context, inputs, lambda tags, tag: tags if tag in tags else [*tags, tag])


def remove_tag(context: Context, inputs: Fields) -> Fields:
    return _change(context, inputs, lambda tags, tag: [each for each in tags if each != tag])


def _change(context: Context, inputs: Fields, change: Callable[[list[str], str], list[str]]) -> Fields:
    tx, kind, [tag] = context.tx, inputs.get("record") or "contact", tag_list([inputs["tag"]], "tag")
    record_id = _contact_id(context) if kind == "contact" else _named(context, kind)
    record = tx.get(Record, context.workspace_id, kind, record_id, lock="wait")
    if record is None:
        raise Fault(f"there is no {kind} '{record_id}'")
    before = records.fields_of(record).get("tags", [])
    after = tag_list(change(before, tag))
    if after != before:
        (records.upsert if kind == "contact" else ledger.put)(tx, context.actor, kind, record_id, {"tags": after})
    return {"id": record_id, "tags": after, "changed": after != before}


def _contact_id(context: Context) -> str:
    test = context.state.run.test
    if test and test.contact:  # made for this step alone, whose writes a test run undoes
        return subjects.upsert_contact(context.tx, context.actor, {"email": test.contact["email"]}).id
    if (contact := origin.customer(context)) is None:
        raise Fault("the run is about no contact; send its event with an 'email' or a 'phone'")
    return contact.id


def _named(context: Context, kind: str) -> str:
    if (named := context.payload.get(f"{kind}Id")) is None:
        raise Fault(f"the trigger names no {kind}")
    return identifier(named, f"{kind}Id")
