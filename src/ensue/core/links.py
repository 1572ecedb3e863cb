"""Signed links: a token names something, and only this install can make one."""

import base64
import hmac
from typing import Any

from ensue.core.errors import NotFound
from ensue.core.keyring import Keyring
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.settings import Settings


def sign(keyring: Keyring, purpose: str, *parts: str | int) -> str:
    """The parts can be read by whoever has the token. The same parts always give the same token."""
    body = _encode(dumps(parts).encode())
    return f"{body}.{_signature(keyring, purpose, body)}"


def read(keyring: Keyring, purpose: str, token: str) -> list[Any]:
    body, _, signature = token.partition(".")
    if not token.isascii() or not hmac.compare_digest(signature, _signature(keyring, purpose, body)):
        raise NotFound("This link is not valid. Check that all of it was copied.")
    parts: list[Any] = loads_stored(base64.urlsafe_b64decode(body + "=="))
    return parts


def url(settings: Settings, path: str) -> str:
    return settings.base_url + path


def _signature(keyring: Keyring, purpose: str, body: str) -> str:
    return _encode(keyring.derive(f"link {purpose}", body)[:18])


def _encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")
