"""The log of messages. The test inbox is the part of it that was never delivered."""

from typing import Literal

from msgspec import Struct, field
from sqlalchemy import select

from ensue.catalog.outcomes import Effect
from ensue.core import subjects
from ensue.core.access import Actor
from ensue.core.tables import Record
from ensue.engine.context import Context
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.features.messaging import engagement, frequency
from ensue.features.messaging.tables import UNSENT, Message
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.state import LIVE
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

MessageStatus = Literal["sent", "failed", "outcome_unknown", "test_inbox"]

TEST_INBOX = "connection:test inbox"
_STATUSES = {"success": "sent", "error": "failed", "outcome_unknown": "outcome_unknown"}


class MessageView(Struct):
    id: str
    status: str
    at: str
    run_id: str
    step: str
    sender: str = field(name="from")
    to: str
    subject: str
    html: str | None
    text: str | None
    engagement: dict[str, bool]
    channel: str
    delivery: str | None


def new_message_id() -> str:
    """One prefix for every channel, since the log is in the order of its ids."""
    return new_id("mail")


def entry(tx: Transaction, workspace_id: int, effect: Effect, status: str) -> Message:
    about = effect.about
    message = Message(workspace_id, about["id"], about["run_id"], about["step"], None, status, tx.now, about["depth"])
    message.channel = about.get("channel", "email")
    contact = tx.get(Record, workspace_id, "contact", about["contact_id"]) if about["contact_id"] else None
    message.location_id = about.get("sent_by_location") or (contact.location_id if contact else None)
    if about["contact_id"] and contact is None:
        return message  # erased while the mail was on its way
    message.contact_id = about["contact_id"]
    if not about["private"]:
        message.address, message.content = about.get("phone") or about["email"], dumps(effect.request)
    return message


def keep_unsent(context: Context, effect: Effect, reason: str | None = None) -> Message:
    """A mail that a gate stopped is in no list. It is kept so that erasure finds the run that holds its address."""
    message = entry(context.tx, context.workspace_id, effect, UNSENT)
    message.reason = reason
    context.tx.upsert([message], only=("status", "at", "reason"))
    return message


def keep(context: Context, effect: Effect, status: str) -> Message:
    """Log an effect's final result."""
    status = "test_inbox" if effect.target == TEST_INBOX else _STATUSES[status]
    message = entry(context.tx, context.workspace_id, effect, status)
    if status == "test_inbox":
        message.marks = dumps({"delivered": context.tx.now})
    if context.state.run.private:  # it may have become so while the message was on its way
        message.address = message.content = None
    context.tx.upsert([message], only=("status", "at", *(() if message.content else ("address", "content"))))
    return message


def note_delivery(tx: Transaction, workspace_id: int, message_id: str, delivery: str) -> None:
    """A carrier's last word on a text. Once delivered, it stays so."""
    message = tx.get(Message, workspace_id, message_id, lock="wait")
    if message and message.channel == "sms" and message.delivery != "delivered":
        message.delivery = delivery
        message.marks = dumps({"delivered" if delivery == "delivered" else "bounced": tx.now})
        tx.upsert([message], only=("delivery", "marks"))


def record(context: Context, effect: Effect, status: str) -> None:
    if status == "skipped":
        frequency.release(context, effect)
        return
    message = keep(context, effect, status)
    tx, status = context.tx, message.status
    if status == "failed":
        frequency.release(context, effect)
    for what in {"sent": ["sent"], "test_inbox": ["sent", "delivered"], "failed": ["failed"]}.get(status, ()):
        engagement.tell(tx, context.actor, message, what)


def messages(tx: Transaction, actor: Actor, paging: Paging, status: MessageStatus | None) -> Page[MessageView]:
    return page(
        tx, Message, ("id",), paging, Message.table.c.status != UNSENT, workspace_id=actor.workspace_id, status=status
    ).map(_view)


def _view(row: Message) -> MessageView:
    content = loads_stored(row.content or "{}")
    sender, to, subject, html, text = (content.get(name, "") for name in ("from", "to", "subject", "html", "text"))
    at, facts = format_instant(row.at), engagement.facts(row)
    said = sender, to, subject, html, text
    return MessageView(row.id, row.status, at, row.run_id, row.step, *said, facts, row.channel, row.delivery)


def erase(tx: Transaction, services: Services, contact: Record) -> list[str]:
    """By address too: mail may have gone to it before it was a contact's."""
    workspace_id = contact.workspace_id
    found = tx.fetch(Message, [(workspace_id, contact.id)], by=("workspace_id", "contact_id"))
    addresses = {(workspace_id, address) for address in subjects.addresses_of(tx, contact)}
    # Another contact may share the phone, or have taken over an old address.
    found += (each for each in tx.fetch(Message, addresses, by=("workspace_id", "address")) if not each.contact_id)
    tx.delete(Message, {(workspace_id, message.id) for message in found})
    # What the contact's runs told others, such as the staff, was about the contact.
    runs = select(RunRow.table.c.id).filter_by(workspace_id=workspace_id, contact_id=contact.id)
    told = Message.table.update().filter_by(workspace_id=workspace_id).where(Message.table.c.run_id.in_(runs))
    tx.execute(told.values(address=None, content=None))
    return sorted({message.run_id for message in found})


def sweep(sweep: Sweep) -> str | None:
    """A live run's messages stay, since its rules may still read them."""
    old, cursor = sweep.oldest(Message, ("id",), lambda message: message.at)
    runs = sweep.tx.fetch(RunRow, {(message.workspace_id, message.run_id) for message in old})
    live = {run.id for run in runs if run.status in LIVE}
    sweep.tx.delete(Message, [(message.workspace_id, message.id) for message in old if message.run_id not in live])
    return cursor
