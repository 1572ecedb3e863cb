"""`send_sms`. Another action can send a text too: it takes the tag "sms", `prepare`, `send` and `record`."""

from collections.abc import Mapping
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.connectors.twilio import OptedOut
from ensue.core import connections, phones, records, subjects
from ensue.core.happenings import Surroundings
from ensue.core.references import readable
from ensue.core.tables import Record
from ensue.engine.context import Call, Context
from ensue.features.fieldwork.texting import numbers, stops
from ensue.features.fieldwork.texting.declarations import MAX_CHARACTERS
from ensue.features.messaging import messages
from ensue.store.scope import only_location

_REPLY_MS = 30 * 60_000
_REPLIED_TO = {"sms.received": "message", "call.received": "call", "call.missed": "call"}


def prepare(context: Context, inputs: Mapping[str, Any]) -> Effect:
    text, (number, contact) = _checked_text(inputs["body"]), _recipient(context, inputs)
    location_id = context.run.location_id or contact.get("location_id")
    (reply_until, reached), test = _opening(context, number), context.state.run.test
    is_made_up = test is not None and contact is test.contact  # never stored, so not to be taken for erased
    about = {
        "id": messages.new_message_id(),
        "channel": "sms",
        "run_id": context.run.id,
        "step": context.place[0],
        "depth": context.actor.depth,
        "private": context.state.run.private,
        "phone": number,
        "contact_id": None if is_made_up else contact.get("id"),
        "location_id": location_id,
        "sent_by_location": only_location(context.tx.scope),
        "transactional": bool(inputs.get("transactional")),
        "window": inputs.get("window"),
        "reply_until": reply_until,
    }
    connection = numbers.choose(context, inputs.get("connection"), location_id, reached)
    effect = Effect({"to": number, "text": text}, messages.TEST_INBOX, about=about, sender=f"{__name__}:send")
    if connection is None:
        effect.repeatable = True
    else:
        effect.target, effect.connection = connections.target(connection), connection.name
    return effect


async def send(call: Call) -> dict[str, Any]:
    request, services = call.effect.request, call.services
    call.request = request
    outputs = {"id": call.effect.about["id"], "to": request["to"], "sid": None, "delivered": False}
    if call.connection is None:
        call.response = "Not delivered: there is no twilio connection, so it is in the test inbox."
        return outputs
    if call.connection.kind != numbers.KIND:
        raise Fault(f"the connection '{call.connection.name}' is no longer of the kind '{numbers.KIND}'")
    callback = services.settings.url and f"{numbers.url(services, call.connection, 'delivery')}?id={outputs['id']}"
    try:
        sid = await numbers.client(services, call.secrets).send(request["to"], request["text"], callback)
    except OptedOut as fault:
        workspace_id = call.due.workspace_id
        await call.write(lambda tx: stops.note(tx, services.keyring, workspace_id, request["to"], tx.now, stopped=True))
        raise Fault(fault.message, "passing") from None  # the consent gate then skips the step
    call.response = {"sid": sid}
    return outputs | {"sid": sid, "delivered": True}


def record(context: Context, effect: Effect, status: str) -> None:
    if status != "skipped":
        messages.keep(context, effect, status)


def _checked_text(text: str) -> str:
    if not text.strip():
        raise Fault("'body' is empty")
    if len(text) > MAX_CHARACTERS:
        raise Fault(f"'body' has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    return text


def _recipient(context: Context, inputs: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    tx, workspace_id, test = context.tx, context.workspace_id, context.state.run.test
    if "to" in inputs:
        # An empty `to` must not fall back to the customer: the text may be about them, and meant for staff.
        if not inputs["to"]:
            raise Fault("there is no recipient: 'to' is empty")
        number = phones.dialable(tx, workspace_id, inputs["to"], "to")
        holders = subjects.with_phone(tx, workspace_id, number)
        holder = min(holders, key=lambda each: each.id != context.run.contact_id, default=None)
        return number, readable(holder) if holder else {}
    contact = test.contact if test and test.contact else readable(_contact(context))
    if not contact.get("phone"):
        raise Fault(f"there is no recipient: the contact '{contact['id']}' has no phone")
    return phones.dialable(tx, workspace_id, contact["phone"], "phone"), contact


def _contact(context: Context) -> Record:
    tx, run = context.tx, context.run
    if run.contact_id:
        found = tx.get(Record, run.workspace_id, "contact", run.contact_id)
        lack = "the contact has been deleted, or is not of the automation's location"
    elif run.account_id:
        found = subjects.billing_contact(tx, run.workspace_id, run.account_id)
        lack = f"the account '{run.account_id}' has no billing contact"
    else:
        found, lack = None, "give 'to', or send the event with a 'phone'"
    if found is None:
        raise Fault(f"there is no recipient: {lack}")
    return found


def _opening(context: Context, number: str) -> tuple[int, str | None]:
    """Where this number's own text or call started the run: until when a text is a reply, and the number it reached."""
    event_name, _, record_id = (context.run.event_id or "").partition(":")
    kind = _REPLIED_TO.get(event_name)
    if event_name == "lead.created":
        kind, _, record_id = record_id.partition(":")
    row = context.tx.get(Record, context.workspace_id, kind, record_id) if kind in ("message", "call") else None
    if row is None or row.status != "received" or (opener := records.fields_of(row)).get("from") != number:
        return 0, None
    dated = Surroundings(context.tx, context.actor, ()).instant(opener, "createdAt")
    return min(dated or row.created_at, row.created_at) + _REPLY_MS, opener.get("to")
