"""The log of messages. The test inbox is the part of it that was never delivered."""

from typing import Literal

from msgspec import Struct, field

from ensue.catalog.outcomes import Effect
from ensue.core.access import Actor
from ensue.engine.context import Context
from ensue.engine.retention import Sweep
from ensue.features.messaging.email import TEST_INBOX
from ensue.features.messaging.tables import Message
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

MessageStatus = Literal["sent", "failed", "outcome_unknown", "test_inbox"]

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


def record(context: Context, effect: Effect, status: str) -> None:
    status = "test_inbox" if effect.target == TEST_INBOX else _STATUSES[status]
    which = context.workspace_id, effect.about["id"], context.run.id, context.place[0], effect.about["contact_id"]
    content = dict.fromkeys(effect.request, "") if context.state.run.private else effect.request
    context.tx.upsert([Message(*which, status, context.tx.now, dumps(content))])


def messages(tx: Transaction, actor: Actor, paging: Paging, status: MessageStatus | None) -> Page[MessageView]:
    return page(tx, Message, ("id",), paging, workspace_id=actor.workspace_id, status=status).map(_view)


def _view(row: Message) -> MessageView:
    content = loads_stored(row.content)
    parts = (content[name] for name in ("from", "to", "subject", "html", "text"))
    return MessageView(row.id, row.status, format_instant(row.at), row.run_id, row.step, *parts)


def sweep(sweep: Sweep) -> str | None:
    old, cursor = sweep.oldest(Message, ("id",), lambda message: message.at)
    sweep.tx.delete(Message, [(message.workspace_id, message.id) for message in old])
    return cursor
