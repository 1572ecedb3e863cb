"""Fixing an HTTP request and making it, with a stored connection's credentials where it names one."""

import base64
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import connections
from ensue.engine.context import Call, Context
from ensue.features.data.redaction import HIDDEN, hide_echoes, hide_headers, hide_url
from ensue.language.jsoncodec import JsonError, dumps, loads
from ensue.language.values import to_text
from ensue.outbound.transports import HttpRequest, HttpResponse, raise_for_status


def prepare(context: Context, inputs: Mapping[str, Any]) -> Effect:
    url, name = inputs["url"], inputs.get("connection")
    headers = {key.lower(): to_text(value) for key, value in (inputs.get("headers") or {}).items() if value is not None}
    request = {"method": inputs["method"], "url": url, "headers": headers, "body": inputs.get("body")}
    parts = _split(url)
    if name is None:
        return Effect(request, f"host:{parts.netloc.rpartition('@')[2].lower()}")
    if connections.find(context.tx, context.workspace_id, name).kind != "http":
        raise Fault(f"the connection '{name}' is not of the kind 'http'")
    return Effect(request, f"connection:{context.workspace_id}:{name}", name)


def encode(call: Call) -> HttpRequest:
    request = call.effect.request
    headers, body = dict(request["headers"]), request["body"]
    if body is not None:
        body = (body if isinstance(body, str) and "content-type" in headers else dumps(body)).encode()
        headers.setdefault("content-type", "application/json")
    return HttpRequest(request["method"], request["url"], headers, body)


async def exchange(call: Call, request: HttpRequest) -> dict[str, Any]:
    """Make the request, note both halves for the record, and give the step's outputs."""
    credentials = _credentials(call.secrets, request.url) if call.connection else {}
    shown = hide_headers(request.headers) | dict.fromkeys(credentials, HIDDEN)
    call.request = {**call.effect.request, "url": hide_url(request.url), "headers": shown}
    request.headers |= credentials
    response = await call.services.transports.http.request(request)
    if credentials:
        sent = [value.rpartition(" ")[2] for value in credentials.values()]
        hide_echoes(response, [*sent, call.secrets.get("password") or ""])
    body = _read(response)
    call.response = {"status": response.status, "headers": hide_headers(response.headers), "body": body}
    if response.cut:
        call.response["cut"] = True
    raise_for_status(response, call.services.clock.now())
    return {"status": response.status, "body": body}


def _read(response: HttpResponse) -> Any:
    if not response.cut and "json" in response.headers.get("content-type", ""):
        try:
            return loads(response.body)
        except JsonError:
            pass
    return response.body.decode(errors="replace")


def _credentials(settings: Mapping[str, Any], url: str) -> dict[str, str]:
    if not _is_under(_split(url), _split(settings["base_url"])):
        raise Fault(f"the URL is not under the connection's base_url, {settings['base_url']}, so it was not called")
    headers = {name.lower(): to_text(value) for name, value in (settings.get("headers") or {}).items()}
    if settings.get("token"):
        headers["authorization"] = f"Bearer {settings['token']}"
    elif settings.get("username"):
        pair = f"{settings['username']}:{settings.get('password') or ''}"
        headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    return headers


def _is_under(url: SplitResult, base: SplitResult) -> bool:
    same_origin = (url.scheme, url.netloc.lower()) == (base.scheme, base.netloc.lower())
    climbs = ".." in unquote(url.path).split("/")
    return same_origin and not climbs and f"{url.path}/".startswith(base.path.rstrip("/") + "/")


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise Fault(f"the URL is not valid: {error}") from error
    if not parts.hostname or not parts.netloc.isprintable() or len(parts.netloc) > 1000:
        raise Fault("the URL has no valid host")
    return parts
