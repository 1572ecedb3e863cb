"""Keeping credentials out of the records of calls."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from ensue.language.jsoncodec import dumps
from ensue.outbound.transports import HttpResponse

HIDDEN = "[hidden]"

_SHORTEST_SECRET = 8  # anything shorter would match honest data
_SECRET_NAME = re.compile(
    r"auth(?!or($|[^i]))|cookie|token|secret|password|signature|session|credential|(?<!idempotency-)key(?![a-z])", re.I
)
_USER_INFO = re.compile(r"(?<=//)[^/?#]*@")
_PARAMETER = re.compile(r"(?<=[?&])([^=&#?]*)=[^&#]*")


@lru_cache(maxsize=512)
def _is_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def hide_headers(headers: Mapping[str, Any]) -> dict[str, Any]:
    return {name: HIDDEN if _is_secret(name) else value for name, value in headers.items()}


def hide_url(url: str) -> str:
    if "@" in url:
        url = _USER_INFO.sub(HIDDEN + "@", url, count=1)
    return _PARAMETER.sub(lambda found: f"{found[1]}={HIDDEN}" if _SECRET_NAME.search(found[1]) else found[0], url)


def hide_echoes(response: HttpResponse, secrets: Iterable[str]) -> None:
    """Some servers repeat a request's credentials in their answer."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            for spelling in {secret, dumps(secret)[1:-1], secret.replace("/", "\\/"), quote(secret, safe="")}:
                response.body = response.body.replace(spelling.encode(), HIDDEN.encode())
                response.headers = {name: value.replace(spelling, HIDDEN) for name, value in response.headers.items()}
