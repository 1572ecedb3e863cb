"""Checking that a request was signed with a secret. Each check raises `Unauthenticated` if it was not."""

import hmac
import re
from base64 import b64encode
from collections.abc import Mapping

from ensue.outbound.signing import sign
from ensue.routing.caller import Unauthenticated

_TOLERANCE_MS = 300_000


def verify_standard(secret: str, headers: Mapping[str, str], body: bytes, now: int) -> None:
    """Standard Webhooks. Raises ValueError for a secret that is not of that standard's form."""
    message_id, timestamp, given = (_header(headers, f"webhook-{name}") for name in ("id", "timestamp", "signature"))
    if not re.fullmatch(r"[0-9]{1,15}", timestamp):
        raise Unauthenticated("The header webhook-timestamp must be whole seconds since the Unix epoch.")
    if abs(int(timestamp) * 1000 - now) > _TOLERANCE_MS:
        raise Unauthenticated("The header webhook-timestamp is more than 5 minutes from this server's time.")
    # A sender that is changing its secret gives several.
    _require_match(sign(secret, message_id, int(timestamp), body)["webhook-signature"], given.split())


def verify_hmac(
    secret: str, headers: Mapping[str, str], body: bytes, *, header: str, encoding: str = "hex", prefix: str = ""
) -> None:
    """HMAC-SHA256 of the body alone."""
    given, digest = _header(headers, header), hmac.digest(secret.encode(), body, "sha256")
    spellings = [digest.hex(), digest.hex().upper()] if encoding == "hex" else [b64encode(digest).decode()]
    _require_match(given, [prefix + spelling for spelling in spellings])


def _header(headers: Mapping[str, str], name: str) -> str:
    if not (value := headers.get(name.lower(), "").strip()):
        raise Unauthenticated(f"This URL takes only signed requests, and the header {name} is missing.")
    return value


def _require_match(signature: str, candidates: list[str]) -> None:
    if not any(hmac.compare_digest(signature.encode(), candidate.encode()) for candidate in candidates):
        raise Unauthenticated("The signature does not match the body.")
