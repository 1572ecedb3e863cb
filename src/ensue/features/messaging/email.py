"""`send_email`: fix the message, then hand it to the mail server."""

import html
import re
from collections.abc import Callable, Mapping
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import connections
from ensue.engine.context import Call, Context
from ensue.features.messaging.recipients import Recipient, recipient
from ensue.language.templates import MergeText
from ensue.outbound.mailboxes import parse_mailbox
from ensue.outbound.mime import build_mail
from ensue.store.ids import new_id

TEST_INBOX = "connection:test inbox"
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(\s[^<>]*)?/?>")


def prepare(context: Context, inputs: dict[str, Any]) -> Effect:
    to = recipient(context, inputs)
    lookup = _merge_values(context, inputs, to)
    filled = {name: value.fill(lookup) if isinstance(value, MergeText) else value for name, value in inputs.items()}
    message_id = new_id("mail")
    request = {
        "from": filled["from"],
        "to": to.address,
        "reply_to": filled.get("reply_to"),
        "subject": filled["subject"],
        **_with_link(_parts(filled), inputs.get("cta")),
        "message_id": f"<{message_id}@{parse_mailbox(filled['from']).address.rpartition('@')[2]}>",
    }
    transactional = inputs.get("transactional")
    about = {
        "id": message_id,
        "email": to.address,
        "contact_id": to.contact.get("id"),
        "transactional": inputs.get("accountId") is not None if transactional is None else transactional,
    }
    if name := _connection(context, inputs.get("connection")):
        return Effect(request, f"connection:{context.workspace_id}:{name}", name, about)
    if context.services.settings.smtp_url:
        return Effect(request, "connection:smtp", about=about)
    return Effect(request, TEST_INBOX, about=about, repeatable=True)


async def send(call: Call) -> dict[str, Any]:
    request = call.request = call.effect.request
    outputs = {"id": call.effect.about["id"], "to": request["to"], "delivered": call.effect.target != TEST_INBOX}
    if not outputs["delivered"]:
        call.response = "Not delivered: there is no mail connection, so it is in the test inbox."
        return outputs
    url = call.secrets.get("url") or call.services.settings.smtp_url
    if url is None:
        raise Fault("ENSUE_SMTP_URL is not set for this process", "passing")
    parts = {name: request[name] for name in ("subject", "html", "text", "reply_to", "message_id")}
    mail = build_mail(sender=request["from"], to=[request["to"]], date_ms=call.started_at, **parts)
    try:
        call.response = await call.services.transports.smtp.send(url, mail)
    except Fault as fault:
        if fault.kind == "unauthorized" and call.connection is None:
            fault.kind = "passing"  # there is no stored connection to hold on, and the setting can be put right
        raise
    return outputs


def _connection(context: Context, name: str | None) -> str | None:
    if name is not None:
        if connections.find(context.tx, context.workspace_id, name).kind != "smtp":
            raise Fault(f"the connection '{name}' is not of the kind 'smtp'")
        return name
    stored = [row for row in connections.every(context.tx, context.workspace_id) if row.kind == "smtp"]
    return min(stored, key=lambda row: row.created_at).name if stored else None


def _merge_values(context: Context, inputs: Mapping[str, Any], to: Recipient) -> Callable[[str], Any]:
    own = {"FIRST_NAME": to.contact.get("first_name"), "LAST_NAME": to.contact.get("last_name"), "EMAIL": to.address}

    def lookup(key: str) -> Any:
        for values in (inputs.get("variables") or {}, own, context.payload):
            if key in values:
                return values[key]
        return to.contact.get("properties", {})[key]

    return lookup


def _parts(filled: Mapping[str, Any]) -> dict[str, str | None]:
    body = filled.get("body")
    if body is None or _TAG.search(body):  # values are escaped by now, so a tag is the author's own
        return {"html": filled.get("html") or body, "text": filled.get("text")}
    text = html.unescape(body)
    markup = html.escape(text).replace("\n", "<br>\n")
    return {"html": filled.get("html") or markup, "text": filled.get("text") or text}


def _with_link(parts: dict[str, str | None], link: Mapping[str, str] | None) -> dict[str, str | None]:
    if link is None:
        return parts
    label = link.get("label") or link["text"]
    anchor = f'<p><a href="{html.escape(link["url"])}">{html.escape(label)}</a></p>'
    endings = {"html": anchor, "text": f"\n\n{label}: {link['url']}"}
    return {name: part and part + endings[name] for name, part in parts.items()}
