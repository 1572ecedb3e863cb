"""Slack's Web API: posting a message, and asking whose token this is. Slack has no idempotency key."""

import re
from collections.abc import Mapping
from typing import Any

from ensue.catalog.outcomes import Fault, FaultKind
from ensue.language.jsoncodec import dumps
from ensue.outbound.transports import Http, HttpRequest, HttpResponse, Unanswered, json_object, raise_for_status

BASE_URL = "https://slack.com/api"

_DEAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_WRONG_TOKEN = ("missing_scope", "not_allowed_token_type")
_NOT_TAKEN = ("ratelimited", "rate_limited", "service_unavailable", "request_timeout")
_MIGRATING = ("org_login_required", "team_added_to_org")
_KINDS: dict[str, FaultKind] = {
    **dict.fromkeys((*_DEAD_TOKEN, *_WRONG_TOKEN), "unauthorized"),
    **dict.fromkeys((*_NOT_TAKEN, *_MIGRATING), "passing"),
    **dict.fromkeys(("internal_error", "fatal_error"), "unknown"),
}
_ADVICE = {
    "channel_not_found": "give the channel's id, and invite the app if the channel is private",
    "not_in_channel": "invite the app to the channel",
    "missing_scope": "the token needs the scope chat:write",
}
_ERROR_CODE = re.compile(r"[a-z0-9_]{1,80}")
# Without these Slack would make links of bare URLs, and fetch them.
_AS_WRITTEN = {"parse": "none", "unfurl_links": False, "unfurl_media": False}


class Slack:
    def __init__(self, http: Http, settings: Mapping[str, Any], now: int) -> None:
        self._http = http
        self._settings = settings
        self._now = now

    async def post(self, message: Mapping[str, Any]) -> dict[str, str | None]:
        """Gives the message's `channel` and `ts`. The fault is `unknown` wherever it may have been posted."""
        answer, _ = await self._call("chat.postMessage", {**message, **_AS_WRITTEN})
        return {name: _text(answer.get(name)) for name in ("channel", "ts")}

    async def identify(self) -> str:
        answer, response = await self._call("auth.test", {})
        scopes = response.headers.get("x-oauth-scopes")
        if scopes is not None and not any(scope.strip().startswith("chat:write") for scope in scopes.split(",")):
            raise Fault("Slack knows the token, but it lacks the scope chat:write", "unauthorized")
        return f"Slack workspace {_text(answer.get('team')) or '?'}, as {_text(answer.get('user')) or '?'}"

    async def _call(self, method: str, body: Mapping[str, Any]) -> tuple[dict[str, Any], HttpResponse]:
        headers = {
            "authorization": f"Bearer {self._settings['token']}",
            "content-type": "application/json; charset=utf-8",
        }
        request = HttpRequest("POST", _url(self._settings, method), headers, dumps(body).encode(), max_bytes=2**21)
        try:
            response = await self._http.request(request)
        except Unanswered as fault:
            raise Fault(fault.message, "unknown") from None
        return _read(response, self._now), response


def simulated(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {_url(settings, "chat.postMessage"): {"ok": True, "ts": "1000000000.000001"}}


def _url(settings: Mapping[str, Any], method: str) -> str:
    return f"{(settings.get('base_url') or BASE_URL).rstrip('/')}/{method}"


def _read(response: HttpResponse, now: int) -> dict[str, Any]:
    status = response.status
    if status >= 500 and status != 503:  # only 503 says that the request was not taken
        raise Fault(f"Slack answered {status}", "unknown", status=status)
    raise_for_status(response, now)
    answer = json_object(response)
    if not isinstance(answer.get("ok"), bool):
        raise Fault(f"The server answered {status}, but not as Slack does; check the connection's base_url", "unknown")
    if answer["ok"]:
        return answer
    code = answer.get("error")
    if not isinstance(code, str) or not _ERROR_CODE.fullmatch(code):
        raise Fault("Slack reported a failure without naming it", "unknown")
    advice = f" ({_ADVICE[code]})" if code in _ADVICE else ""
    raise Fault(f"Slack answered {code}{advice}", _KINDS.get(code, "permanent"))


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value.isprintable() else None
