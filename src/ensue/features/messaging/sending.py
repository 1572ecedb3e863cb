"""One attempt at a mail: add its headers and tracking, sign it, and hand it to the mail server."""

import asyncio
from functools import partial
from typing import Any

from msgspec.structs import replace

from ensue.catalog.outcomes import Fault
from ensue.core.access import Actor
from ensue.core.tables import Connection
from ensue.core.workspaces import DEFAULT_WORKSPACE, settings_for
from ensue.engine.context import Call
from ensue.engine.engine import Engine
from ensue.features.audience import suppressions
from ensue.features.messaging import engagement, messages, preferences, tracking
from ensue.features.messaging.deliverability import bounces, domains
from ensue.outbound.mime import build_mail
from ensue.outbound.smtp_url import parse_smtp_url
from ensue.outbound.transports import Mail
from ensue.store.dialect import Conflict, StoreUnavailable
from ensue.store.transaction import Transaction


async def send(call: Call) -> dict[str, Any]:
    request = call.request = call.effect.request
    is_real = call.effect.target != messages.TEST_INBOX
    outputs = {"id": call.effect.about["id"], "to": request["to"], "delivered": is_real}
    if not is_real:
        call.response = "Not delivered: there is no mail connection, so it is in the test inbox."
        return outputs
    url = call.secrets.get("url") or settings_for(call.services.settings, call.due.workspace_id).smtp_url
    if url is None:
        raise Fault("ENSUE_SMTP_URL is not set for this process", "passing")
    mail = await asyncio.to_thread(_signed_mail, call)
    try:
        call.response = await call.services.transports.smtp.send(url, mail, guarded=is_guarded(call.due.workspace_id))
    except Fault as fault:
        if fault.kind == "unauthorized" and call.connection is None:
            fault.kind = "passing"  # there is no stored connection to hold on, and the setting can be put right
        elif bounces.is_address_fault(fault):
            await call.write(partial(_bounce, call, fault))
        raise
    return outputs


async def check(engine: Engine, connection: Connection, settings: dict[str, Any]) -> str:
    server = parse_smtp_url(settings["url"])
    await engine.services.transports.smtp.check(settings["url"], guarded=is_guarded(connection.workspace_id))
    return f"The mail server {server.address}, {'logged in' if server.username else 'with no login'}"


def is_guarded(workspace_id: int) -> bool:
    """The operator may name a mail server on its own network. Other workspaces may not."""
    return workspace_id != DEFAULT_WORKSPACE


def _signed_mail(call: Call) -> Mail:
    services, request, about, workspace_id = (
        call.services,
        call.effect.request,
        call.effect.about,
        call.due.workspace_id,
    )
    headers = {}
    if about["unsubscribe"]:
        headers["List-Unsubscribe"] = f"<{preferences.url_of(services.settings, about['unsubscribe'])}>"
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    html = request["html"] and tracking.tracked(services, workspace_id, about["id"], request["html"], *about["track"])
    parts = {name: request[name] for name in ("subject", "text", "reply_to", "message_id")}
    mail = build_mail(
        sender=request["from"], to=[request["to"]], html=html, date_ms=call.started_at, headers=headers, **parts
    )
    try:
        with services.database.read() as tx:
            sign = domains.signer(tx, services, workspace_id, about["sender"])
    except (StoreUnavailable, Conflict) as error:
        raise Fault(f"the signing key could not be read: {error}", "passing") from error
    return replace(mail, content=sign(mail.content)) if sign else mail


def _bounce(call: Call, fault: Fault, tx: Transaction) -> None:
    about, services = call.effect.about, call.services
    actor = Actor(call.due.workspace_id, about["run_id"], depth=about["depth"])
    suppressions.add(tx, actor, services.keyring, about["email"], "bounce", about["id"])
    tx.insert_new([messages.entry(tx, actor.workspace_id, call.effect, "failed")])
    engagement.note(tx, actor, services, about["id"], "bounced", {"reason": fault.message})
