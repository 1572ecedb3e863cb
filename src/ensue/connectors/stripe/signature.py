"""The Stripe-Signature header of a webhook."""

import hmac
import re

_TOLERANCE_MS = 300_000


def verify(secret: str, header: str, body: bytes, now: int) -> None:
    """Raise `ValueError` unless it signs this body. The key is the whole secret, as it is written."""
    items = [item.strip().partition("=") for item in header.split(",")]
    timestamp = next((value for name, _, value in items if name == "t"), "")
    if not re.fullmatch(r"[0-9]{1,15}", timestamp):
        raise ValueError("The header Stripe-Signature is missing, or has no time.")
    if abs(int(timestamp) * 1000 - now) > _TOLERANCE_MS:
        raise ValueError("The time in Stripe-Signature is more than 5 minutes from this server's.")
    expected = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex().encode()
    if not any(name == "v1" and hmac.compare_digest(expected, value.encode()) for name, _, value in items):
        raise ValueError("The signature does not match the body.")
