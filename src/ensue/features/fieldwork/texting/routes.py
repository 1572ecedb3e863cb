"""Texting's routes."""

from typing import Any

from fastapi import Request, Response

from ensue.core.access import Permission
from ensue.features.fieldwork.texting import numbers, settings, webhooks
from ensue.features.fieldwork.texting.numbers import WebhookUrls
from ensue.features.fieldwork.texting.settings import Texting
from ensue.routing.caller import MEGABYTE, Door, RunningEngine, read_body
from ensue.routing.router import Router

router = Router("texting")


@router.signed.post(numbers.PATH + "{token}/{hook}", operation_id="receive_twilio_webhook")
async def receive_twilio_webhook(request: Request, engine: RunningEngine, token: str, hook: str) -> Response:
    """A text, a call or a report of delivery that Twilio has signed. With `?next=URL`, Twilio goes on to that URL."""
    body, signature = await read_body(request, "body", MEGABYTE), request.headers.get("x-twilio-signature", "")
    answer = await webhooks.receive(engine, token, hook, request.url.query, signature, body)
    return Response(answer, media_type="text/xml")


@router.get("/connections/{name}/twilio", Permission.READ)
async def get_twilio_webhooks(caller: Door, name: str) -> WebhookUrls:
    """The URLs to give Twilio. A request to them also needs Twilio's signature."""
    return await caller.read(numbers.urls, caller.services, name)


@router.get("/texting/settings", Permission.READ)
async def get_texting_settings(caller: Door) -> Texting:
    return await caller.read(settings.shown)


@router.patch("/texting/settings", Permission.ADMINISTER, body=Texting)
async def change_texting_settings(caller: Door) -> Texting:
    """Say whether a verified text or call from an unknown number creates a lead."""
    return await caller.write(settings.change, await caller.body(dict[str, Any]))
