"""Reads Resend's webhooks."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from ensue.core.errors import Invalid
from ensue.features.inbound.signatures import verify_standard
from ensue.features.messaging.deliverability.bounces import blames_something_else
from ensue.features.messaging.deliverability.reports import Report, senders_own
from ensue.routing.caller import Unauthenticated


class _Bounce(Struct):
    type: str | None = None
    message: str | None = None


class _Email(Struct):
    to: list[str]
    email_id: str | None = None
    message_id: str | None = None
    bounce: _Bounce | None = None


class _Event(Struct):
    type: str
    data: Any = None


def verify(secret: str, headers: Mapping[str, str], body: bytes, now: int) -> str:
    """Gives the delivery's id. The scheme is Standard Webhooks, under other header names."""
    standard = {f"webhook-{name}": headers.get(f"svix-{name}", "") for name in ("id", "timestamp", "signature")}
    try:
        verify_standard(secret, standard, body, now)
    except Unauthenticated as refusal:
        raise Unauthenticated(str(refusal).replace("webhook-", "svix-")) from None
    return standard["webhook-id"].strip()


def read(fields: Any) -> list[Report]:
    try:
        event = msgspec.convert(fields, _Event)
        if event.type not in ("email.delivered", "email.bounced", "email.complained"):
            return []
        email = msgspec.convert(event.data, _Email)
    except msgspec.ValidationError as error:
        raise Invalid(f"The body is not a Resend event: {error}") from error
    message_id, bounce = senders_own(email.message_id, email.email_id), email.bounce
    if event.type == "email.delivered":
        return [Report("delivered", address, message_id) for address in email.to]
    if len(email.to) != 1:
        return []  # it does not say which of them is meant, and mail from here has one recipient
    if event.type == "email.complained":
        return [Report("complained", email.to[0], message_id, "complaint")]
    if bounce is None or bounce.type != "Permanent":
        return []
    is_kept = blames_something_else(bounce.message or "")
    return [Report("bounced", email.to[0], message_id, None if is_kept else "bounce", bounce.message)]
