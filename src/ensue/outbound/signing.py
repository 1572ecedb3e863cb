"""Standard Webhooks signatures (the symmetric `v1` scheme)."""

import hmac
from base64 import b64decode, b64encode

_PREFIX = "whsec_"


def check_secret(secret: str) -> None:
    """Raise `ValueError` unless the secret has the form that the standard asks for."""
    if not secret.startswith(_PREFIX) or not 24 <= len(_key(secret)) <= 64:
        raise _bad_secret()


def sign(secret: str, message_id: str, timestamp_seconds: int, body: bytes) -> dict[str, str]:
    """Give the headers for exactly these bytes. A retry keeps the id and is signed again with a new timestamp."""
    digest = hmac.digest(_key(secret), f"{message_id}.{timestamp_seconds}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp_seconds),
        "webhook-signature": "v1," + b64encode(digest).decode(),
    }


def _key(secret: str) -> bytes:
    encoded = secret.removeprefix(_PREFIX)
    try:
        return b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise _bad_secret() from None


def _bad_secret() -> ValueError:
    return ValueError(f"A signing secret is {_PREFIX} followed by 24 to 64 bytes in base64")
