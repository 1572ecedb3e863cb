"""`set_tags_on_entity`."""

from ensue.core import ledger, records
from ensue.core.happenings import Fields
from ensue.core.identifiers import identifier, tag_list
from ensue.core.tables import Record
from ensue.engine.context import Context


def set_tags(context: Context, inputs: Fields) -> Fields:
    tx, kind = context.tx, inputs["entityType"].replace("customer", "account")
    entity_id, given = identifier(inputs["entityId"], "entityId"), tag_list(inputs["tagIds"], "tagIds")
    if kind == "account":  # it is a subject whether or not anything is stored about it
        record = tx.get(Record, context.workspace_id, kind, entity_id, lock="wait")
        before = records.fields_of(record).get("tagIds", []) if record else []
    else:
        before = ledger.find(tx, context.workspace_id, kind, entity_id, lock=True)["tagIds"]
    tags = {"replace": given, "add": before + given, "remove": [tag for tag in before if tag not in given]}
    changes = {"tagIds": tag_list(tags[inputs["mode"]], "tagIds")}
    (records.upsert if kind == "account" else ledger.put)(tx, context.actor, kind, entity_id, changes)
    return {"entityType": inputs["entityType"], "entityId": entity_id, **changes}
