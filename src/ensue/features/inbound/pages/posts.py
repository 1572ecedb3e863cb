"""Reading the form that a page posts."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request

from ensue.core.events import MAX_EVENT_BYTES
from ensue.features.inbound.bodies import read_payload
from ensue.routing.caller import read_body


async def posted(request: Request) -> dict[str, Any]:
    return await read_payload(request.headers, await read_body(request, "form", MAX_EVENT_BYTES))


def typed(given: Mapping[str, Any]) -> dict[str, str]:
    """What can be put back into the inputs."""
    return {name: value for name, value in given.items() if isinstance(value, str)}
