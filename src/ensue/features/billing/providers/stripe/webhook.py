"""Stripe's webhooks. They only bring the next poll forward, so a repeat, a gap or a wrong order does no harm."""

from ensue.connectors.stripe import signature
from ensue.core import connections, links
from ensue.core.tables import Connection
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.billing.providers.declarations import STRIPE
from ensue.features.billing.providers.stripe import rounds
from ensue.routing.caller import Unauthenticated

PATH = "/stripe/"


def url(services: Services, connection: Connection) -> str:
    return links.url(services.settings, PATH + connections.token(services.keyring, connection))


async def receive(engine: Engine, token: str, header: str, body: bytes) -> None:
    keyring = engine.services.keyring
    row = await engine.read(lambda tx: connections.by_token(tx, keyring, STRIPE.name, token))
    if not (secret := connections.settings_of(keyring, row).get("webhook_secret")):
        raise Unauthenticated("The connection has no webhook_secret, so no request can be verified.")
    try:
        signature.verify(secret, header, body, engine.services.clock.now())
    except ValueError as error:
        raise Unauthenticated(str(error)) from None
    await engine.write(lambda tx: rounds.hurry(tx, row.workspace_id, row.name))
