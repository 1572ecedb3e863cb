"""The data area's routes."""

from msgspec import Struct

from ensue.core.access import Permission
from ensue.features.data.webhooks import workspace_secret
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("webhooks")


class SigningSecret(Struct):
    secret: str


@router.get("/webhook-secret", Permission.ADMINISTER)
async def get_webhook_secret(caller: Door) -> SigningSecret:
    """The secret with which receivers verify this workspace's webhooks."""
    return SigningSecret(workspace_secret(caller.services.keyring, caller.actor.workspace_id))
