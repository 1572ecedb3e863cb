"""`send_email`: fix the message, and all that its gates and its sender need to know."""

from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import connections
from ensue.core.workspaces import settings_for
from ensue.engine.context import Context
from ensue.engine.services import Services
from ensue.features.audience import topics
from ensue.features.messaging import composing, preferences, tracking
from ensue.features.messaging.messages import TEST_INBOX
from ensue.features.messaging.recipients import recipient
from ensue.outbound.mailboxes import parse_mailbox
from ensue.store.ids import new_id
from ensue.store.scope import only_location
from ensue.store.transaction import Transaction


def prepare(context: Context, inputs: dict[str, Any]) -> Effect:
    tx, workspace_id, settings = context.tx, context.workspace_id, context.services.settings
    to = recipient(context, inputs)
    inputs, declared = composing.with_template(tx, context.actor, inputs)
    topic_id = topics.find(tx, context.actor, inputs["topic_id"]).id if "topic_id" in inputs else None
    test = context.state.run.test
    is_made_up = test is not None and to.contact is test.contact  # never stored, so not to be taken for erased
    reader = preferences.Reader(workspace_id, to.address, None if is_made_up else to.contact.get("id"), topic_id)
    token = preferences.token_for(context.services.keyring, reader)
    url = preferences.url_of(settings, token)
    mail = composing.compose(
        inputs, composing.merge_values(to, inputs.get("variables", {}), context.payload, declared, url)
    )
    message_id, sender = new_id("mail"), parse_mailbox(mail["from"]).address
    request = {**mail, "to": to.address, "message_id": f"<{message_id}@{sender.rpartition('@')[2]}>"}
    transactional = inputs.get("transactional", "accountId" in inputs)
    about = {
        "id": message_id,
        "run_id": context.run.id,
        "step": context.place[0],
        "depth": context.actor.depth,
        "private": context.state.run.private,
        "email": to.address,
        "contact_id": reader.contact_id,
        "location_id": context.run.location_id or to.contact.get("location_id"),
        "sent_by_location": only_location(tx.scope),
        "topic_id": topic_id,
        "transactional": transactional,
        "window": inputs.get("window"),
    }
    name = _connection(context, inputs.get("connection"))
    if name is None and not settings_for(settings, workspace_id).smtp_url:
        return Effect(request, TEST_INBOX, about=about, repeatable=True)
    track = tracking.wanted(tx, workspace_id, sender, inputs.get("track"), transactional=transactional)
    words = f"{mail['html']} {mail['text']}"
    about |= {
        "sender": sender,
        "unsubscribe": None if transactional else token,
        "track": track if mail["html"] else (False, False),
        "has_local_links": settings.url is None and f"{settings.base_url}/" in words,
    }
    return Effect(request, f"connection:{workspace_id}:{name}" if name else "connection:smtp", name, about)


def default_connection(tx: Transaction, workspace_id: int) -> str | None:
    return next((row.name for row in connections.of_kinds(tx, workspace_id, ("smtp",))), None)


def is_connected(tx: Transaction, services: Services, workspace_id: int) -> bool:
    """Whether mail goes to a mail server, and not to the test inbox."""
    return bool(settings_for(services.settings, workspace_id).smtp_url or default_connection(tx, workspace_id))


def _connection(context: Context, name: str | None) -> str | None:
    if name is None:
        return default_connection(context.tx, context.workspace_id)
    if connections.find(context.tx, context.workspace_id, name).kind != "smtp":
        raise Fault(f"the connection '{name}' is not of the kind 'smtp'")
    return name
