"""Mail from Ensue itself to the people who run it. It belongs to no run, and passes no gate."""

import asyncio
from dataclasses import dataclass, field

from msgspec.structs import replace

from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.core.workspaces import settings_for
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.messaging import email, messages, sending
from ensue.features.messaging.deliverability import domains
from ensue.features.messaging.tables import Message
from ensue.language.jsoncodec import dumps
from ensue.outbound.mailboxes import parse_mailbox
from ensue.outbound.mime import build_mail
from ensue.outbound.transports import Mail
from ensue.store.transaction import Transaction

_STAND_IN_SENDER = "Ensue <ensue@example.com>"


@dataclass(frozen=True, slots=True)
class OwnMail:
    workspace_id: int
    sender: str
    to: list[str]
    subject: str
    text: str
    url: str = field(repr=False)


def prepare(
    tx: Transaction, services: Services, workspace_id: int, senders: list[str], to: list[str], subject: str, text: str
) -> OwnMail | None:
    """From the first of the senders that may send. None where it has gone to the test inbox."""
    if not email.is_connected(tx, services, workspace_id):
        for address in to:
            content = dumps({"from": _STAND_IN_SENDER, "to": address, "subject": subject, "html": None, "text": text})
            which = workspace_id, messages.new_message_id(), "", ""
            tx.insert([Message(*which, None, "test_inbox", tx.now, 0, address, content)])
        return None
    url = settings_for(services.settings, workspace_id).smtp_url or ""
    if name := email.default_connection(tx, workspace_id):
        connection = connections.find(tx, workspace_id, name)
        if connection.broken:
            raise Fault(f"the mail connection '{name}' is broken")
        url = connections.settings_of(services.keyring, connection)["url"]
    problems = [domains.sender_problem(tx, services, workspace_id, parse_mailbox(each).address) for each in senders]
    if all(problems):
        raise Fault(problems[0] or "")
    return OwnMail(workspace_id, senders[problems.index(None)], to, subject, text, url)


async def send(engine: Engine, own: OwnMail) -> None:
    mail = await asyncio.to_thread(_signed, engine.services, own)
    await engine.services.transports.smtp.send(own.url, mail, guarded=sending.is_guarded(own.workspace_id))


def _signed(services: Services, own: OwnMail) -> Mail:
    address = parse_mailbox(own.sender).address
    mail = build_mail(
        sender=own.sender,
        to=own.to,
        subject=own.subject,
        text=own.text,
        html=None,
        reply_to=None,
        message_id=f"<{messages.new_message_id()}@{address.rpartition('@')[2]}>",
        date_ms=services.clock.now(),
        headers={"Auto-Submitted": "auto-generated"},
    )
    with services.database.read() as tx:
        sign = domains.signer(tx, services, own.workspace_id, address)
    return replace(mail, content=sign(mail.content)) if sign else mail
