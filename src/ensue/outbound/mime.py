"""Builds the bytes of a mail."""

import re
from datetime import UTC, datetime
from email.charset import Charset
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from email.policy import SMTPUTF8
from email.utils import format_datetime, formataddr, quote
from functools import lru_cache
from hashlib import sha256
from itertools import repeat

from ensue.catalog.outcomes import Fault
from ensue.outbound.mailboxes import Mailbox, parse_mailbox
from ensue.outbound.transports import Mail


class _RememberingRegistry(HeaderRegistry):
    """The stdlib would make a class, and parse the same few Content- headers, many times for each mail."""

    __getitem__ = lru_cache(maxsize=64)(HeaderRegistry.__getitem__)
    __call__ = lru_cache(maxsize=64)(HeaderRegistry.__call__)


# Headers are set raw and never refolded: the stdlib would decode text that looks like an encoded word, and would
# encode a long List-Unsubscribe URL beyond use. Bodies stay 7-bit, so that no relay has to rewrite them.
_POLICY = SMTPUTF8.clone(refold_source="none", cte_type="7bit", header_factory=_RememberingRegistry())
_UTF8 = Charset("utf-8")
_FOLD = "\r\n "
_MAX_LINE = 998
_MAX_ENCODED_WORD = 66  # with "Reply-To: " before it, a line of 76
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")
_HEADER_NAME = re.compile(r"[!-9;-~]{1,76}")
_MESSAGE_ID = re.compile(r"<?([!-;=?-~]{1,900})>?")
_OWN_HEADERS = re.compile(r"from|to|reply-to|subject|date|message-id|mime-version|content-(type|transfer-encoding)")


def build_mail(
    *,
    sender: str,
    to: list[str],
    subject: str,
    html: str | None,
    text: str | None,
    reply_to: str | None,
    message_id: str,
    date_ms: int,
    headers: dict[str, str] | None = None,
) -> Mail:
    """The same arguments give the same bytes. A bad address or header raises a permanent `Fault`."""
    if not to:
        raise Fault("The mail has no recipient")
    author = parse_mailbox(sender)
    recipients = [parse_mailbox(recipient) for recipient in to]
    message = EmailMessage(_POLICY)
    message.set_raw("From", _mailbox_text(author))
    message.set_raw("To", f",{_FOLD}".join(map(_mailbox_text, recipients)))
    if reply_to:
        message.set_raw("Reply-To", _mailbox_text(parse_mailbox(reply_to)))
    message.set_raw("Subject", _header_text("Subject", subject))
    message.set_raw("Date", format_datetime(datetime.fromtimestamp(date_ms // 1000, UTC)))
    message.set_raw("Message-ID", _bracketed(message_id))
    for name, value in (headers or {}).items():
        message.set_raw(_checked_name(name), _header_text(name, value))
    _set_body(message, _encodable(text or ""), _encodable(html or ""))
    addresses = list(dict.fromkeys(recipient.address for recipient in recipients))
    return Mail(author.address, addresses, message.as_bytes())


def _set_body(message: EmailMessage, text: str, html: str) -> None:
    if html and not text:
        message.set_content(html, subtype="html")
        return
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
        # A body cannot contain its own hash.
        message.set_boundary("=_" + sha256((text + html).encode()).hexdigest()[:32])


def _header_text(name: str, value: str) -> str:
    value = _one_line(value)
    return value if _is_plain(value, room=_MAX_LINE - len(name) - 2) else _encoded_words(value)


def _mailbox_text(mailbox: Mailbox) -> str:
    name = _one_line(mailbox.name)
    if not name:
        return mailbox.address
    if not _is_plain(name, room=200):
        return f"{_encoded_words(name)}{_FOLD}<{mailbox.address}>"
    if mailbox.address.isascii():
        return formataddr((name, mailbox.address))
    return f'"{quote(name)}" <{mailbox.address}>'


def _one_line(value: str) -> str:
    """Even an encoded line break could start a header in a program that decodes the mail and writes it again."""
    return _CONTROLS.sub(" ", _encodable(value)).strip(" ")


def _encodable(value: str) -> str:
    return value.encode(errors="replace").decode()  # JSON can carry lone surrogates


def _is_plain(value: str, room: int) -> bool:
    return value.isascii() and "=?" not in value and len(value) <= room


def _encoded_words(value: str) -> str:
    return _FOLD.join(word for word in _UTF8.header_encode_lines(value, repeat(_MAX_ENCODED_WORD)) if word)


def _bracketed(message_id: str) -> str:
    if not (match := _MESSAGE_ID.fullmatch(message_id)):
        raise Fault(f"{message_id[:200]!r} is not a message id")
    return f"<{match[1]}>"


def _checked_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise Fault(f"{name[:200]!r} is not a header name")
    if _OWN_HEADERS.fullmatch(name.lower()):
        raise Fault(f"The header {name} comes from the mail's own fields and cannot be added")
    return name
