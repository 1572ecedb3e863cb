"""The endpoints of webhooks and web services."""

import logging

from fastapi import Request, Response

from ensue.automations.results import Result, await_result
from ensue.core.events import MAX_EVENT_BYTES, NewEvent, check_size
from ensue.engine.engine import Engine
from ensue.features.inbound import signatures
from ensue.features.inbound.addresses import Address, Directory
from ensue.features.inbound.bodies import gather, read_payload
from ensue.features.inbound.checks import milliseconds
from ensue.features.inbound.deliveries import delivery, id_at
from ensue.machine.state import LIVE
from ensue.routing.caller import RunningEngine, Unauthenticated, read_body
from ensue.routing.router import json_response, refusal
from ensue.store.tables import StoredEvent

log = logging.getLogger(__name__)

_OFF = 503, "This service is turned off."
_DECLINED = 422, "This service does not take this request."
_NOT_STARTED: dict[str | None, tuple[int, str]] = {
    "automation_off": _OFF,
    "already_handled": (409, "A request like this one has been handled before."),
    None: (410, "The answer to this request is not kept."),
}


class _NoSecret(Exception):
    """The fault is the owner's, so the sender is asked to try again."""


async def receive_webhook(request: Request, engine: RunningEngine, token: str) -> Response:
    """Answers 202 once the delivery is committed."""
    directory = Directory.of(request)
    address = await directory.recall("webhook", token)
    body = await read_body(request, "body", MAX_EVENT_BYTES)
    try:
        try:
            event = await _read_event(request, engine, address, "webhook", body)
        except (Unauthenticated, _NoSecret):  # the secret may be newer than what is remembered
            event = await _read_event(request, engine, await directory.find("webhook", token), "webhook", body)
    except _NoSecret as error:
        return refusal(503, str(error))
    [is_new] = await engine.receive([event])
    return json_response({"id": event.id, "duplicate": not is_new}, 202)


async def check_webhook(request: Request, token: str) -> Response:
    """For senders that try a URL before they use it. Starts nothing."""
    await Directory.of(request).recall("webhook", token)
    return json_response({"detail": "This is a webhook. Send it a POST."})


async def call_web_service(request: Request, engine: RunningEngine, token: str) -> Response:
    """Answers with the run's outputs, or with 202 if the run is not over in time."""
    address = await Directory.of(request).find("web_service", token)
    body = await read_body(request, "body", MAX_EVENT_BYTES)
    try:
        event = await _read_event(request, engine, address, "web_service", body)
    except _NoSecret as error:
        return refusal(503, str(error))
    if address.automation.is_on:
        await engine.receive([event])
    elif not await _was_received(engine, event):  # nothing is stored, so its key is good for a later try
        return refusal(*_OFF)
    timeout_s = milliseconds(address.trigger.settings["timeout"]) / 1000
    return _answer(await await_result(engine, event.workspace_id, event.id, timeout_s))


async def check_web_service(request: Request, token: str) -> Response:
    """Starts nothing."""
    await Directory.of(request).find("web_service", token)
    return json_response({"detail": "This is a web service. Send it a POST."})


async def _read_event(request: Request, engine: Engine, address: Address, name: str, body: bytes) -> NewEvent:
    automation, settings, headers = address.automation, address.trigger.settings, request.headers
    if settings["connection"]:
        _verify(request, address, body, engine.services.clock.now())
    payload = await read_payload(headers, body)
    if request.query_params and not settings["connection"]:  # no signature covers the query
        payload = gather(request.query_params.multi_items()) | payload
        check_size(payload)
    key = (
        (settings["id_path"] and id_at(payload, settings["id_path"]))
        or (settings["id_header"] and headers.get(settings["id_header"]))
        or headers.get("webhook-id")
        or headers.get("idempotency-key")
    )
    only = automation.id, address.trigger.key
    return delivery(automation.workspace_id, only, name, payload, key=key, email_path=settings["email"])


def _verify(request: Request, address: Address, body: bytes, now: int) -> None:
    settings = address.trigger.settings
    try:
        if address.secret is None:
            raise ValueError("there is no webhook_secret connection of this name")
        if header := settings["signature_header"]:
            encoding, prefix = settings["signature_encoding"] or "hex", settings["signature_prefix"] or ""
            signatures.verify_hmac(
                address.secret, request.headers, body, header=header, encoding=encoding, prefix=prefix
            )
        else:
            signatures.verify_standard(address.secret, request.headers, body, now)
    except ValueError as error:
        about = {"automation": address.automation.name, "connection": settings["connection"], "cause": str(error)}
        log.warning("a signature cannot be checked", extra=about)
        raise _NoSecret("The signing secret of this URL is missing or not usable. Send this again later.") from None


async def _was_received(engine: Engine, event: NewEvent) -> bool:
    key = event.workspace_id, event.id
    return bool(await engine.read(lambda tx: tx.fetch(StoredEvent, [key], by=("workspace_id", "id"))))


def _answer(result: Result) -> Response:
    """The caller is anonymous, so conditions, steps and errors are not named."""
    if result.run_id is None:
        return refusal(*_NOT_STARTED.get(result.outcome, _DECLINED))
    if result.status is None:
        return refusal(*_NOT_STARTED[None])
    if result.status == "success":
        return json_response(result.output or {})
    if result.status in LIVE:
        return json_response({"run_id": result.run_id, "status": "running"}, 202)
    return refusal(502, "The run did not succeed.", run_id=result.run_id)
