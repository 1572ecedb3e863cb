"""Which refusals mean that an address is no good. In doubt it is kept, since suppression also stops invoices."""

import re

from ensue.catalog.outcomes import Fault
from ensue.outbound.smtp_replies import Refusal

_ENHANCED_CODE = re.compile(r"(?<![\w.])([245]\.[0-9]{1,3}\.[0-9]{1,3})(?!\.?\w)")
_ADDRESS_OR_URL = re.compile(r"@|://")
# No such mailbox, no such domain, bad syntax, moved away, and a domain that takes no mail.
_ADDRESS_CODES = {"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"}
# Servers use these for many things, so the words decide.
_VAGUE_CODES = {None, "5.0.0", "5.1.0", "5.2.1", "5.5.0"}
_NO_MAILBOX = re.compile(
    r"\b(no such|unknown|invalid) (user|mailbox|recipient)\b"
    r"|\b(user|mailbox|recipient|account|address)\b.{0,40}\b(unknown|not found|does not exist|disabled)\b"
)
_OTHER_CAUSE = re.compile(
    r"\b(sender|from address|spam|policy|blocked|\w*(block|black)list\w*|reputation|quota|full|rate|relaying"
    r"|relay access|authenticat\w+|temporar\w+)\b"
)


def is_address_fault(fault: Fault) -> bool:
    if not isinstance(fault, Refusal) or fault.kind != "permanent" or fault.stage not in ("recipient", "mail"):
        return False
    # Many servers put off refusing a sender or a client until RCPT, so the stage alone says little.
    words = " ".join(word for word in fault.reply.lower().split() if not _ADDRESS_OR_URL.search(word))
    if _OTHER_CAUSE.search(words):
        return False
    code = _enhanced_code(words)
    if code in _ADDRESS_CODES:
        return True
    is_vague = fault.stage == "recipient" and fault.status in (550, 551, 553) and code in _VAGUE_CODES
    return is_vague and bool(_NO_MAILBOX.search(words))


def blames_something_else(diagnosis: str) -> bool:
    """Whether the status in a provider's hard bounce is about a full mailbox, the message or a policy."""
    code = _enhanced_code(diagnosis) or ""
    return code in ("5.1.7", "5.1.8", "5.2.2", "5.2.3", "5.3.4") or code.startswith(("5.6.", "5.7."))


def _enhanced_code(text: str) -> str | None:
    match = _ENHANCED_CODE.search(text)
    return match[1] if match else None
