"""Fixing an HTTP request and making it, for `http_request` and `send_webhook`."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import connections
from ensue.engine.context import Call, Context
from ensue.features.data import urls
from ensue.features.data.credentials import authorized_request, credential_names
from ensue.features.data.redaction import HIDDEN, hide_headers, hide_url
from ensue.language.jsoncodec import JsonError, dumps, loads
from ensue.language.values import to_text
from ensue.outbound.transports import HttpRequest, HttpResponse, Unanswered, raise_for_status

_REPEATABLE_METHODS = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE")


def prepare(context: Context, inputs: Mapping[str, Any]) -> Effect:
    url, name = inputs["url"], inputs.get("connection")
    headers = {key.lower(): to_text(value) for key, value in (inputs.get("headers") or {}).items() if value is not None}
    request = {"method": inputs["method"], "url": url, "headers": headers, "body": inputs.get("body")}
    if name is None:
        if not urls.is_absolute(url):
            raise Fault("the URL must begin with https:// or http://, unless the step names a connection")
        return Effect(request, f"host:{urls.split(url).netloc.rpartition('@')[2].lower()}")
    connection = connections.find(context.tx, context.workspace_id, name)
    if connection.kind != "http":
        raise Fault(f"the connection '{name}' is not of the kind 'http'")
    return Effect(request, connections.target(connection), name)


def prepare_request(context: Context, inputs: Mapping[str, Any]) -> Effect:
    effect = prepare(context, {**inputs, "method": inputs.get("method") or "GET"})
    request, headers = effect.request, effect.request["headers"]
    if sum(inputs.get(name) is not None for name in ("body", "form", "text")) > 1:
        raise Fault("give only one of 'body', 'form' and 'text'")
    if query := _urlencoded(inputs.get("query") or {}):
        url = request["url"].partition("#")[0]
        request["url"] = f"{url}{'&' if '?' in url else '?'}{query}"
    if inputs.get("form") is not None:
        request["body"] = _urlencoded(inputs["form"])
        headers.setdefault("content-type", "application/x-www-form-urlencoded")
    elif inputs.get("text") is not None:
        request["body"] = inputs["text"]
        headers.setdefault("content-type", "text/plain; charset=utf-8")
    if key_header := inputs.get("idempotency_header"):
        headers[key_header.lower()] = context.key
    effect.repeatable = bool(key_header) or request["method"] in _REPEATABLE_METHODS
    return effect


async def send_request(call: Call) -> dict[str, Any]:
    try:
        response, body = await exchange(call, encode(call))
    except Unanswered as fault:
        if call.effect.repeatable:
            raise
        raise Fault(fault.message, "unknown") from None
    # Other names that look secret stay readable here, since paging tokens come in such headers.
    headers = {name: HIDDEN if name == "set-cookie" else value for name, value in response.headers.items()}
    return {"status": response.status, "headers": headers, "body": body, "cut": response.cut}


def encode(call: Call) -> HttpRequest:
    request = call.effect.request
    headers, body = dict(request["headers"]), request["body"]
    if body is not None:
        body = (body if isinstance(body, str) and "content-type" in headers else dumps(body)).encode()
        headers.setdefault("content-type", "application/json")
    return HttpRequest(request["method"], request["url"], headers, body)


async def exchange(call: Call, request: HttpRequest) -> tuple[HttpResponse, Any]:
    """Make the request, note both halves for the record, and give a successful answer with its parsed body."""
    if call.connection:
        request.url = urls.under(call.secrets["base_url"], request.url)
    shown = hide_headers(request.headers) | dict.fromkeys(credential_names(call.secrets), HIDDEN)
    call.request = {**call.effect.request, "url": hide_url(request.url), "headers": shown}
    response = await authorized_request(call.services, call.write, call.connection, request)
    body = _read(response)
    call.response = {"status": response.status, "headers": hide_headers(response.headers), "body": body}
    if response.cut:
        call.response["cut"] = True
    raise_for_status(response, call.services.clock.now())
    return response, body


def _read(response: HttpResponse) -> Any:
    if not response.cut and "json" in response.headers.get("content-type", ""):
        try:
            return loads(response.body)
        except JsonError:
            pass
    return response.body.decode(errors="replace")


def _urlencoded(fields: Mapping[str, Any]) -> str:
    """A list repeats its name, and null is left out."""
    lists = ((name, value if isinstance(value, list) else [value]) for name, value in fields.items())
    pairs = [(name, to_text(item)) for name, items in lists for item in items if item is not None]
    return urlencode(pairs, quote_via=quote)
