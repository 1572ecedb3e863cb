"""Acting on what a provider reports about a message: suppressing the address, and marking the message."""

from typing import Literal

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.core.identifiers import email_address
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.features.audience import suppressions
from ensue.features.messaging import engagement
from ensue.features.messaging.deliverability.tables import SeenReport
from ensue.outbound.mailboxes import parse_mailbox
from ensue.store.transaction import Transaction

_LONGEST_REASON = 500


class Report(Struct):
    """About one recipient."""

    what: Literal["delivered", "bounced", "complained"]
    recipient: str
    message_id: str | None  # the Message-ID header, unless the provider gives only one of its own
    suppress: suppressions.Origin | None = None
    reason: str | None = None


class Receipt(Struct):
    duplicate: bool = False
    suppressed: int = 0
    messages: int = 0


def senders_own(message_id: str | None, providers_id: str | None) -> str | None:
    """Providers may replace the Message-ID, and then it names no message here."""
    header = (message_id or "").strip()
    is_replaced = header.rstrip(">").endswith("amazonses.com") or bool(providers_id and providers_id in header)
    return header if header and header.isprintable() and not is_replaced else None


def apply(tx: Transaction, actor: Actor, services: Services, delivery_id: str, reports: list[Report]) -> Receipt:
    """A repeat changes nothing: by then the owner may have lifted the suppression, or a newer message have gone."""
    seen = SeenReport(actor.workspace_id, services.keyring.digest("report", f"{actor.name} {delivery_id}"), tx.now)
    if not tx.insert_new([seen]):
        return Receipt(duplicate=True)
    receipt = Receipt()
    for report in reports:
        if (address := _address(report.recipient)) is None:
            continue
        message_id = report.message_id
        if message_id is None and report.what != "delivered":
            message_id = engagement.latest_to(tx, actor.workspace_id, address)
        if report.suppress:
            suppressions.add(tx, actor, services.keyring, address, report.suppress)
            receipt.suppressed += 1
        if message_id:
            detail = {"reason": report.reason.replace("\0", "")[:_LONGEST_REASON]} if report.reason else None
            receipt.messages += engagement.note(tx, actor, services, message_id, report.what, detail)
    return receipt


def sweep(sweep: Sweep) -> str | None:
    old, cursor = sweep.oldest(SeenReport, ("at", "digest"), lambda seen: seen.at)
    sweep.tx.delete(SeenReport, [(seen.workspace_id, seen.digest) for seen in old])
    return cursor


def _address(recipient: str) -> str | None:
    """None for what is no address: refusing the report would only have it sent again."""
    try:
        return email_address(parse_mailbox(recipient).address)
    except (Fault, Invalid):
        return None
