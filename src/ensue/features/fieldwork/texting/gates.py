"""What a text must pass at the moment of sending."""

from ensue.catalog.outcomes import Effect, Ruling
from ensue.core import phones, records, subjects
from ensue.core.tables import Record
from ensue.engine.context import Context
from ensue.features.audience.consent import objection
from ensue.features.fieldwork.texting import stops
from ensue.features.messaging import messages
from ensue.features.messaging.windows import parse_window

_DAYTIME = {"from": "09:00", "to": "20:00"}


def consent(context: Context, effect: Effect) -> Ruling | None:
    if effect.about.get("channel") != "sms":
        return None
    reason = _objection(context, effect)
    messages.keep_unsent(context, effect, reason)  # also for a report of delivery that overtakes the send's own answer
    return Ruling("skip", reason) if reason else None


def quiet_hours(context: Context, effect: Effect) -> Ruling | None:
    tx, about = context.tx, effect.about
    if about.get("channel") != "sms" or (about["window"] is None and _is_reply(context, effect)):
        return None
    zone = subjects.zone(tx, context.workspace_id, about["contact_id"], about["location_id"])
    # A window that names only days does not open the night.
    given = {name: value for name, value in (about["window"] or {}).items() if value is not None}
    hours = {} if given.keys() & _DAYTIME.keys() else _DAYTIME
    opening = parse_window(hours | given).opening(tx.now, zone)
    return None if opening == tx.now else Ruling("defer", f"outside the hours for texts in {zone}", opening)


def _objection(context: Context, effect: Effect) -> str | None:
    tx, about, workspace_id = context.tx, effect.about, context.workspace_id
    if stops.is_stopped(tx, context.services.keyring, workspace_id, about["phone"]):
        return "stopped"
    named = tx.get(Record, workspace_id, "contact", about["contact_id"]) if about["contact_id"] else None
    if about["contact_id"] and named is None:
        return "contact_deleted"
    if named and phones.in_workspace(tx, workspace_id, named.phone or "") != about["phone"]:
        return "number_changed"
    if about["transactional"] or _is_reply(context, effect):
        return None
    holders = subjects.with_phone(tx, workspace_id, about["phone"])
    return "unsubscribed" if any(_has_opted_out(context, holder) for holder in holders) else None


def _has_opted_out(context: Context, contact: Record) -> bool:
    """A bounce says nothing of what the person wants, so it does not count."""
    fields = records.fields_of(contact)
    if fields.get("unsubscribed") or not fields.get("email"):
        return bool(fields.get("unsubscribed"))
    return objection(context.tx, context.services.keyring, context.workspace_id, fields["email"]) == "unsubscribed"


def _is_reply(context: Context, effect: Effect) -> bool:
    return bool(context.tx.now < effect.about["reply_until"])
