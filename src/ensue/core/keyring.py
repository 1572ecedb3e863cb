"""The install's secret key, and all that is derived from it. The key itself is never in the database."""

import base64
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ensue.settings import Settings, SettingsError

_NONCE_BYTES = 12
_SHORTEST_KEY = 32


class Keyring:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._cipher = AESGCM(self.derive("encryption"))

    @classmethod
    def load(cls, settings: Settings) -> "Keyring":
        secret = settings.secret_key or keep_secret(settings.secret_key_file, secrets.token_urlsafe(32))
        if len(secret) < _SHORTEST_KEY:
            raise SettingsError(f"The secret key (ENSUE_SECRET_KEY) must have at least {_SHORTEST_KEY} characters.")
        return cls(secret)

    def derive(self, purpose: str, text: str = "") -> bytes:
        return hmac.digest(self._secret, f"{purpose}\n{text}".encode(), "sha256")

    def digest(self, purpose: str, text: str = "") -> str:
        """A keyed hash: it recognises a value again without holding it."""
        return self.derive(purpose, text)[:16].hex()

    def seal(self, text: str, place: str) -> str:
        """Encrypt text so that it opens only for the same `place`, and so cannot be moved to another row."""
        nonce = os.urandom(_NONCE_BYTES)
        return base64.b64encode(nonce + self._cipher.encrypt(nonce, text.encode(), place.encode())).decode()

    def open(self, sealed: str, place: str) -> str:
        raw = base64.b64decode(sealed)
        return self._cipher.decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], place.encode()).decode()


def keep_secret(path: Path, secret: str) -> str:
    """Write a secret that only this user can read, unless the file exists, and give what the file holds."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secret + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)  # atomic, so processes that start together agree on one secret
    return path.read_text().strip()
