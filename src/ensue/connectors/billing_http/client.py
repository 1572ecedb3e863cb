"""Signed requests to a billing system, and the faults that its answers stand for."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from secrets import token_hex
from typing import Any, TypeVar

import msgspec

from ensue.catalog.outcomes import Fault
from ensue.language.jsoncodec import JsonError, dumps, loads
from ensue.outbound.signing import sign
from ensue.outbound.transports import Http, HttpRequest, HttpResponse, raise_for_status

T = TypeVar("T")


class OddAnswer(Fault):
    """An answer outside the contract. Nothing is concluded from it, and the same request is made again."""

    def __init__(self, operation: str, cause: str) -> None:
        super().__init__(f"The billing system's answer to {operation} breaks the contract: {cause[:300]}", "passing")


class BillingSystem:
    def __init__(self, http: Http, settings: Mapping[str, Any], now: Callable[[], int]) -> None:
        self._http, self._settings, self._now = http, settings, now
        self.request: dict[str, Any] | None = None  # the last one, with its answer
        self.response: dict[str, Any] | None = None

    async def ask(self, operation: str, fields: Mapping[str, Any], shape: type[T], key: str | None = None) -> T:
        """The signature does not cover the URL, so the body names the operation too."""
        url, message_id = f"{self._settings['base_url'].rstrip('/')}/{operation}", key or f"msg_{token_hex(16)}"
        content = {"operation": operation, **fields}
        body = dumps(content).encode()
        headers = sign(self._settings["secret"], message_id, self._now() // 1000, body)
        self.request, self.response = {"url": url, "id": message_id, "body": content}, None
        response = await self._http.request(
            HttpRequest("POST", url, {"Content-Type": "application/json", **headers}, body)
        )
        self.response = {"status": response.status, "body": response.body.decode(errors="replace")}
        try:
            raise_for_status(response, self._now())
        except Fault as fault:
            raise _explained(fault, operation, response) from None
        if response.status != 200 or response.cut:
            raise OddAnswer(
                operation, "it is too large" if response.cut else f"its status is {response.status}, not 200"
            )
        try:
            return msgspec.convert(loads(response.body), shape)
        except (JsonError, msgspec.ValidationError) as error:
            raise OddAnswer(operation, str(error)) from None


def _explained(fault: Fault, operation: str, response: HttpResponse) -> Fault:
    message = f"{fault.message.replace('The server', 'The billing system', 1)} to {operation}"
    with suppress(JsonError, KeyError, TypeError):
        message += ": " + loads(response.body)["error"][:500]
    kind = "passing" if response.status in (408, 409) else fault.kind
    return Fault(message.replace("\0", ""), kind, status=fault.status, retry_after=fault.retry_after)
