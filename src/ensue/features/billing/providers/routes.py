"""The routes of a Stripe connection: its webhook, and how its sync stands."""

from fastapi import Request, Response

from ensue.core.access import Permission
from ensue.features.billing.providers.stripe import connection, webhook
from ensue.features.billing.providers.stripe.connection import SyncView
from ensue.routing.caller import MEGABYTE, Door, RunningEngine, read_body
from ensue.routing.router import Router, json_response

router = Router("providers")


@router.signed.post(webhook.PATH + "{token}", operation_id="receive_stripe_webhook")
async def receive_stripe_webhook(request: Request, engine: RunningEngine, token: str) -> Response:
    """A request that Stripe has signed brings the next poll forward. Nothing in its body is used."""
    body = await read_body(request, "body", 4 * MEGABYTE)
    await webhook.receive(engine, token, request.headers.get("stripe-signature", ""), body)
    return json_response({"received": True})


@router.get("/connections/{name}/stripe", Permission.READ)
async def get_stripe_sync(caller: Door, name: str) -> SyncView:
    """How far a Stripe connection's sync has got, its last error, and the URL for Stripe's webhooks."""
    return await caller.read(connection.view, caller.services, name)
