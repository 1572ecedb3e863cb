"""Keeping credentials out of the records of calls."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"auth|cookie|token|secret|password|signature|session|credential|(?<!idempotency-)key", re.I)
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
