"""Twilio: sending a text, which has no idempotency key, and verifying and answering its webhooks."""

import base64
import hmac
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit
from xml.sax.saxutils import escape

from ensue.catalog.outcomes import Fault
from ensue.outbound.transports import Http, HttpRequest, Unanswered, json_object, raise_for_status

BASE_URL = "https://api.twilio.com"
OPTED_OUT = 21610
MISSED = ("no-answer", "busy", "failed", "canceled")
# A withheld caller id, spelt on a keypad: anonymous, restricted, blocked, unknown, unavailable.
WITHHELD = ("+266696687", "+7378742833", "+2562533", "+8656696", "+86282452253")


class OptedOut(Fault):
    """The recipient has told Twilio to stop."""


class Twilio:
    def __init__(self, http: Http, settings: Mapping[str, Any], now: int) -> None:
        self._http = http
        self._settings = settings
        self._now = now

    async def send(self, to: str, text: str, status_callback: str | None) -> str:
        """Gives the message's sid. The fault is `unknown` wherever it may have been sent."""
        form = {
            "To": to,
            "Body": text,
            "From": self._settings.get("from"),
            "MessagingServiceSid": self._settings.get("messaging_service_sid"),
            "StatusCallback": status_callback,
        }
        body = urlencode({name: value for name, value in form.items() if value}).encode()
        answer = await self._call("POST", "/Messages.json", body)
        if answer.get("status") in ("failed", "undelivered"):
            raise self._refusal(answer.get("error_code"), answer.get("error_message"), Fault("Twilio failed it"))
        return str(answer["sid"])

    async def identify(self) -> str:
        account = await self._call("GET", ".json", None)
        if account.get("status") in ("suspended", "closed"):
            raise Fault(f"The Twilio account is {account['status']}", "unauthorized")
        return f"Twilio account {_line(account.get('friendly_name')) or account['sid']}"

    async def _call(self, method: str, path: str, body: bytes | None) -> dict[str, Any]:
        headers = {"authorization": f"Basic {self._login()}", "content-type": "application/x-www-form-urlencoded"}
        try:
            response = await self._http.request(HttpRequest(method, _url(self._settings, path), headers, body))
        except Unanswered as fault:
            raise Fault(fault.message, "unknown") from None
        answer, status = json_object(response), response.status
        if status >= 500 or status == 408:
            raise Fault(f"Twilio answered {status}", "unknown", status=status)
        try:
            raise_for_status(response, self._now)
        except Fault as fault:
            fault.message = f"Twilio answered {status}"
            raise self._refusal(answer.get("code"), answer.get("message") or answer.get("title"), fault) from None
        if not _line(answer.get("sid")):
            raise Fault(f"The server answered {status}, but not as Twilio does; check the base_url", "unknown")
        return answer

    def _refusal(self, code: Any, detail: Any, fault: Fault) -> Fault:
        if code == OPTED_OUT:
            return OptedOut(f"the recipient has opted out at Twilio (error {OPTED_OUT})")
        said = f": {detail}" if isinstance(detail, str) else ""
        said = said.replace(self._settings["auth_token"], "…").replace(self._login(), "…")
        message = fault.message + (f", error {code}" if type(code) is int else "") + _line(said)
        return Fault(message, fault.kind, status=fault.status, retry_after=fault.retry_after)

    def _login(self) -> str:
        return base64.b64encode(f"{self._settings['account_sid']}:{self._settings['auth_token']}".encode()).decode()


def simulated(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {_url(settings, "/Messages.json"): {"sid": "SM" + "0" * 32, "status": "queued"}}


def is_signed(auth_token: str, url: str, form: Iterable[tuple[str, str]], header: str) -> bool:
    """Twilio signs the URL with its port or without, depending on the product."""
    fields = "".join(name + value for name, value in sorted(set(form)))
    parts = urlsplit(url)
    host = parts.netloc.rpartition(":")[0] if parts.port else parts.netloc
    hosts = host, f"{host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
    digests = (
        hmac.digest(auth_token.encode(), (url.replace(parts.netloc, each, 1) + fields).encode(), "sha1")
        for each in hosts
    )
    return any(hmac.compare_digest(base64.b64encode(digest), header.encode()) for digest in digests)


def twiml(next_url: str | None) -> str:
    """Does nothing, or hands the call or text on to another URL."""
    return f"<Response><Redirect>{escape(next_url)}</Redirect></Response>" if next_url else "<Response></Response>"


def _url(settings: Mapping[str, Any], path: str) -> str:
    return f"{(settings.get('base_url') or BASE_URL).rstrip('/')}/2010-04-01/Accounts/{settings['account_sid']}{path}"


def _line(value: Any) -> str:
    return value[:300] if isinstance(value, str) and value.isprintable() else ""
