"""The demo's network: a few fictional services answer, and nothing else can be reached."""

from urllib.parse import urlsplit

from ensue.catalog.outcomes import Fault
from ensue.definition.source import Source
from ensue.outbound.transports import HttpRequest, HttpResponse, Mail
from ensue.simulate.transports import ScriptedHttp

_UNREACHABLE = "The demo reaches nothing outside this machine"
_ACCEPTED = {"body": {"accepted": True, "entry": 9007199254740993123}}
_RESPONSES = {
    "https://ledger.acme.example/refunds": _ACCEPTED,
    "https://warehouse.acme.example/orders": [
        *[_ACCEPTED] * 3,
        503,
        *[_ACCEPTED] * 4,
        *[{"status": 422, "body": {"error": "The delivery address has no postcode."}}] * 2,
        _ACCEPTED,
    ],
}


class SampleHttp(ScriptedHttp):
    def __init__(self) -> None:
        super().__init__(Source(_RESPONSES))

    async def request(self, request: HttpRequest) -> HttpResponse:
        host = urlsplit(request.url).hostname or ""
        if host == "slack.com":
            return HttpResponse(200, {"content-type": "application/json"}, b'{"ok":false,"error":"token_revoked"}')
        if b"R-2043" in (request.body or b""):
            raise Fault("The connection closed before the ledger answered", "unknown")
        if not f".{host}".endswith((".example", ".example.com")):
            raise Fault(_UNREACHABLE)
        return await super().request(request)


class NoSmtp:
    async def send(self, url: str, mail: Mail, *, guarded: bool) -> str:
        raise Fault(_UNREACHABLE)

    async def check(self, url: str, *, guarded: bool) -> None:
        raise Fault(_UNREACHABLE)

    async def close(self) -> None:
        """There is nothing to close."""
