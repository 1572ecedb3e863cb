"""Reads what Amazon SES puts in an SNS message, as a notification or a published event."""

import msgspec
from msgspec import Struct

from ensue.core.errors import Invalid
from ensue.features.messaging.deliverability.bounces import blames_something_else
from ensue.features.messaging.deliverability.reports import Report, senders_own
from ensue.language.jsoncodec import JsonError, loads


class _Header(Struct):
    name: str
    value: str


class _Mail(Struct, rename="camel"):
    message_id: str | None = None
    headers: list[_Header] = []
    common_headers: dict[str, object] = {}


class _Recipient(Struct, rename="camel"):
    email_address: str
    status: str | None = None
    diagnostic_code: str | None = None


class _Bounce(Struct, rename="camel"):
    bounce_type: str
    bounced_recipients: list[_Recipient]


class _Complaint(Struct, rename="camel"):
    complained_recipients: list[_Recipient]
    complaint_feedback_type: str | None = None


class _Delivery(Struct):
    recipients: list[str]


class _Notice(Struct):
    mail: _Mail = msgspec.field(default_factory=_Mail)
    bounce: _Bounce | None = None
    complaint: _Complaint | None = None
    delivery: _Delivery | None = None


def read(message: str) -> list[Report]:
    try:
        fields = loads(message)
    except JsonError:
        return []  # SES tries a new topic with a line of plain text
    kind = (fields.get("notificationType") or fields.get("eventType")) if isinstance(fields, dict) else None
    if kind not in ("Bounce", "Complaint", "Delivery"):
        return []
    try:
        notice = msgspec.convert(fields, _Notice)
    except msgspec.ValidationError as error:
        raise Invalid(f"The message is not an SES report: {error}") from error
    message_id, bounce, complaint = _message_id(notice.mail), notice.bounce, notice.complaint
    if bounce and bounce.bounce_type == "Permanent":
        return [_bounced(recipient, message_id) for recipient in bounce.bounced_recipients]
    if complaint and (feedback := complaint.complaint_feedback_type) != "not-spam":
        addresses = (recipient.email_address for recipient in complaint.complained_recipients)
        return [Report("complained", address, message_id, "complaint", feedback) for address in addresses]
    if notice.delivery:
        return [Report("delivered", address, message_id) for address in notice.delivery.recipients]
    return []


def _bounced(recipient: _Recipient, message_id: str | None) -> Report:
    reason = recipient.diagnostic_code or recipient.status
    is_kept = blames_something_else(f"{recipient.status or ''} {recipient.diagnostic_code or ''}")
    return Report("bounced", recipient.email_address, message_id, None if is_kept else "bounce", reason)


def _message_id(mail: _Mail) -> str | None:
    given = [header.value for header in mail.headers if header.name.lower() == "message-id"]
    if isinstance(common := mail.common_headers.get("messageId"), str):
        given.append(common)
    return next(filter(None, (senders_own(header, mail.message_id) for header in given)), None)
