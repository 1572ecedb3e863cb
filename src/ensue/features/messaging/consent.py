"""The consent gate, passed at the moment of sending."""

from ensue.catalog.outcomes import Effect, Ruling
from ensue.core import subjects
from ensue.core.records import fields_of
from ensue.core.tables import Record
from ensue.engine.context import Context


def check(context: Context, effect: Effect) -> Ruling | None:
    about = effect.about
    if about["transactional"]:
        return None
    contact = subjects.find_contact(context.tx, context.workspace_id, about["email"])
    if contact is None and about["contact_id"]:  # their address has changed since the mail was written
        contact = context.tx.get(Record, context.workspace_id, "contact", about["contact_id"])
    return Ruling("skip", "unsubscribed") if contact and fields_of(contact).get("unsubscribed") else None
