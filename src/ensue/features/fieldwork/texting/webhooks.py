"""Twilio's webhooks: texts, calls and reports of delivery. Twilio signs no time, so each is taken only once."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from ensue.connectors import twilio
from ensue.core import connections, ledger
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.fieldwork.texting import numbers, stops
from ensue.features.messaging import messages
from ensue.language.jsoncodec import dumps
from ensue.routing.caller import Unauthenticated
from ensue.store.tables import Seen
from ensue.store.transaction import Transaction

_MAX_FIELDS = 500
_SID = re.compile(r"[0-9A-Za-z_-]{1,64}")


@dataclass(frozen=True, slots=True)
class _Report:
    services: Services
    actor: Actor
    settings: Mapping[str, Any]
    form: Mapping[str, str]
    query: Mapping[str, str]

    def sid(self, name: str) -> str:
        if not _SID.fullmatch(self.form.get(name, "")):
            raise Invalid(f"The request has no usable {name}. Check that this URL is in the right field at Twilio.")
        return self.form[name]

    def is_first(self, tx: Transaction, *names: str) -> bool:
        return bool(tx.insert_new([Seen(self.actor.workspace_id, " ".join(("twilio", *names)), tx.now)]))

    def parties(self) -> dict[str, Any]:
        sender, to, own = self.form.get("From"), self.form.get("To"), self.settings.get("from")
        location_id = self.settings.get("location")
        fields = {"from": None if sender in twilio.WITHHELD else sender, "to": to, "locationId": location_id}
        if location_id and own and own != to:
            return fields | {"verified": False, "doubt": f"it reached {to}, which is not the location's number {own}"}
        return fields | {"verified": True}


async def receive(engine: Engine, token: str, hook: str, query: str, signature: str, body: bytes) -> str:
    """Gives the TwiML to answer with, once what was reported is committed."""
    services = engine.services
    row = await engine.read(lambda tx: connections.by_token(tx, services.keyring, numbers.KIND, token))
    if hook not in _TAKERS:
        raise NotFound(f"This URL must end in one of {', '.join(_TAKERS)}.")
    settings, form = connections.settings_of(services.keyring, row), _pairs(body.decode(errors="replace"))
    url = numbers.url(services, row, hook) + (f"?{query}" if query else "")
    if not twilio.is_signed(settings["auth_token"], url, form, signature):
        raise Unauthenticated(
            "X-Twilio-Signature does not match. Check the connection's auth_token, and that Twilio calls ENSUE_URL."
        )
    report = _Report(services, connections.actor_of(row), settings, dict(form), dict(_pairs(query)))
    await engine.write(lambda tx: _TAKERS[hook](tx, report))
    return twilio.twiml(report.query.get("next"))


def _pairs(text: str) -> list[tuple[str, str]]:
    try:
        return parse_qsl(text, keep_blank_values=True, max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise Invalid(f"The request has more than the limit of {_MAX_FIELDS} fields.") from None


def _take_message(tx: Transaction, report: _Report) -> None:
    form, sid = report.form, report.sid("MessageSid")
    if form.get("MessageStatus", "received") not in ("received", "receiving"):
        _take_delivery(tx, report)  # about a text of ours, so its From is no customer
    elif report.is_first(tx, sid):
        # Twilio's own keywords can be changed, or be in another language.
        word = form.get("OptOutType", "").lower()
        is_keyword = word in ("stop", "start", "help") and not stops.is_yes(form.get("Body", ""))
        text = {"channel": "sms", "body": form.get("Body", ""), "keyword": word if is_keyword else None}
        ledger.put(tx, report.actor, "message", sid, text | report.parties())


def _take_call(tx: Transaction, report: _Report) -> None:
    form, sid = report.form, report.sid("CallSid")
    # One leg of a forwarded call says nothing of the whole: another phone may have answered.
    if form.get("Direction", "inbound") != "inbound" or form.get("ParentCallSid"):
        return
    status, dialled = form.get("CallStatus", ""), form.get("DialCallStatus")
    if not report.is_first(tx, sid, dumps([status, dialled])[:100]):
        return
    call = report.parties()
    if (dialled or status) in twilio.MISSED:  # never unset: a call that went to voicemail ends as `completed`
        call["missed"] = True
    ledger.put(tx, report.actor, "call", sid, call)


def _take_delivery(tx: Transaction, report: _Report) -> None:
    status, code = report.form.get("MessageStatus"), report.form.get("ErrorCode", "")
    if status not in ("delivered", "undelivered", "failed"):
        return
    if code == str(twilio.OPTED_OUT) and report.is_first(tx, report.sid("MessageSid"), code):
        stops.note(
            tx, report.services.keyring, report.actor.workspace_id, report.form.get("To", ""), tx.now, stopped=True
        )
    if _SID.fullmatch(message_id := report.query.get("id", "")):
        delivery = f"{status}: error {code}" if status != "delivered" and _SID.fullmatch(code) else status
        messages.note_delivery(tx, report.actor.workspace_id, message_id, delivery)


_TAKERS: dict[str, Callable[[Transaction, _Report], None]] = {
    "messages": _take_message,
    "calls": _take_call,
    "delivery": _take_delivery,
}
