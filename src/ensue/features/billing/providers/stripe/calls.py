"""A client for one attempt at an effect, which leaves that attempt its record of what was asked."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ensue.connectors.stripe.client import Stripe
from ensue.engine.context import Call
from ensue.engine.services import Services
from ensue.features.billing.providers.stripe.mapping import Found


def client(services: Services, settings: Mapping[str, Any]) -> Stripe:
    return Stripe(services.transports.http, settings, services.clock.now)


@contextmanager
def calling(call: Call) -> Iterator[tuple[Stripe, Found]]:
    """The record shows the request that changed something, else the last one."""
    stripe = client(call.services, call.secrets)
    exchanges = stripe.exchanges = []
    try:
        yield stripe, Found(call.effect.connection or "")
    finally:
        if exchanges:
            call.request, call.response = next((e for e in exchanges if e[0]["method"] != "GET"), exchanges[-1])
