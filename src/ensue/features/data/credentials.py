"""Making a request with a stored connection's credentials, inside a run or outside one."""

import base64
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.core.errors import WrongState
from ensue.core.tables import Connection
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.data import urls
from ensue.features.data.oauth import TokenSource, Write
from ensue.features.data.redaction import hide_echoes, hide_url
from ensue.language.values import to_text
from ensue.outbound.transports import HttpRequest, HttpResponse, raise_for_status


async def authorized_request(
    services: Services, write: Write, connection: Connection | None, request: HttpRequest
) -> HttpResponse:
    """Give the answer, whatever its status. The URL may be a path below the connection's `base_url`.

    Raises a `Fault` when there is no answer; it is `unauthorized` where the token URL refuses the connection.
    """
    if connection is None:
        return await services.transports.http.request(request)
    settings = connections.settings_of(services.keyring, connection)
    request = replace(request, url=urls.under(settings["base_url"], request.url))
    if not settings.get("token_url"):
        return await _send(services, settings, request, settings.get("token"))
    source = TokenSource(services, write, connection.workspace_id, settings)
    first = await source.tokens()
    response = await _send(services, settings, request, first.access_token, first.refresh_token)
    if response.status != 401:
        return response
    second = await source.tokens(refused=first)
    response = await _send(services, settings, request, second.access_token, second.refresh_token, first.access_token)
    if response.status == 401 and await source.has_moved_on(second):
        raise Fault("The access token was replaced while the call was under way", "passing")
    return response


async def check(engine: Engine, connection: Connection, settings: Mapping[str, Any]) -> str:
    """What `base_url` itself answers would prove nothing about the credentials, so the path must be given."""
    if (path := settings.get("check_path")) is None:
        raise WrongState(f"To check '{connection.name}', save it with a 'check_path' that needs its credentials.")
    response = await authorized_request(engine.services, engine.write, connection, HttpRequest("GET", path, {}))
    raise_for_status(response, engine.services.clock.now())
    return f"{hide_url(urls.under(settings['base_url'], path))} answered {response.status}"


def credential_names(settings: Mapping[str, Any]) -> list[str]:
    """The headers that a connection adds."""
    return list(_headers(settings, settings.get("token") or settings.get("token_url")))


async def _send(
    services: Services, settings: Mapping[str, Any], request: HttpRequest, token: str | None, *secrets: str | None
) -> HttpResponse:
    credentials = _headers(settings, token)
    headers = {name.lower(): value for name, value in request.headers.items()} | credentials
    response = await services.transports.http.request(replace(request, headers=headers))
    sent = [value.rpartition(" ")[2] for value in credentials.values()]
    hide_echoes(response, filter(None, [*sent, *secrets, settings.get("password"), settings.get("client_secret")]))
    return response


def _headers(settings: Mapping[str, Any], token: str | None) -> dict[str, str]:
    headers = {name.lower(): to_text(value) for name, value in (settings.get("headers") or {}).items()}
    if token:
        headers["authorization"] = f"Bearer {token}"
    elif settings.get("username"):
        pair = f"{settings['username']}:{settings.get('password') or ''}"
        headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    return headers
