"""Asking an OAuth 2 token URL for tokens (RFC 6749, sections 4.4 and 6)."""

import base64
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus, urlencode

from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.engine.services import Services
from ensue.outbound.transports import HttpRequest, json_object, raise_for_status
from ensue.store.ids import new_id

TIMEOUT_S = 20
_MARGIN_MS = 60_000
_SECONDS = re.compile(r"([0-9]{1,10})(\.[0-9]*)?")
_ERROR_CODE = re.compile(r"[a-z]+(_[a-z]+){1,5}")


class Tokens(Struct, frozen=True):
    access_token: str
    refresh_token: str | None
    renew_at: int | None
    scope: str | None  # as asked for
    issue: str  # tells two answers apart, as a service may give the same access token again


async def request_tokens(services: Services, settings: Mapping[str, Any], refresh_token: str | None) -> Tokens:
    asked_at = services.clock.now()
    try:
        response = await services.transports.http.request(_request(settings, refresh_token))
        if response.status == 429 or response.status >= 500:
            raise_for_status(response, asked_at)
    except Fault as fault:
        # Never `Unanswered`: the call that needs the token has not been made.
        raise Fault(f"No OAuth token: {fault.message}", fault.kind, retry_after=fault.retry_after) from None
    answer = json_object(response)
    access_token, rotated = answer.get("access_token"), answer.get("refresh_token")
    if not 200 <= response.status < 300 or not isinstance(access_token, str) or not access_token:
        # Only the error's code is quoted, as its description may repeat a secret.
        code = str(answer.get("error"))
        why = f"({code})" if _ERROR_CODE.fullmatch(code) else "and gave no access_token in JSON"
        raise Fault(f"The token URL answered {response.status} {why}", "unauthorized")
    if refresh_token and isinstance(rotated, str) and rotated:
        refresh_token = rotated
    renew_at = _renew_at(asked_at, answer.get("expires_in"))
    return Tokens(access_token, refresh_token, renew_at, settings.get("scope"), new_id("issue"))


def _request(settings: Mapping[str, Any], refresh_token: str | None) -> HttpRequest:
    headers = {"content-type": "application/x-www-form-urlencoded", "accept": "application/json"}
    client_id, client_secret = settings.get("client_id"), settings.get("client_secret")
    form = {
        "grant_type": "refresh_token" if refresh_token else "client_credentials",
        "refresh_token": refresh_token,
        "scope": settings.get("scope"),
        "audience": settings.get("audience"),
    }
    if client_secret and settings.get("client_auth") != "body":
        pair = f"{quote_plus(client_id or '')}:{quote_plus(client_secret)}"
        headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    else:
        form |= {"client_id": client_id, "client_secret": client_secret}
    body = urlencode({name: value for name, value in form.items() if value}).encode()
    return HttpRequest("POST", settings["token_url"], headers, body, TIMEOUT_S)


def _renew_at(asked_at: int, expires_in: Any) -> int | None:
    """A little early, so that a token does not expire on its way. One of unknown life serves until it is refused."""
    seconds = _SECONDS.fullmatch(str(expires_in))
    life = int(seconds[1]) * 1000 if seconds else 0
    return asked_at + life - min(_MARGIN_MS, life // 2) if life else None
