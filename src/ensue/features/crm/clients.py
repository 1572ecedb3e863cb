"""The client for a stored CRM connection."""

from collections.abc import Mapping
from typing import Any

from cachetools import LRUCache

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import Crm
from ensue.connectors.hubspot import HubSpot
from ensue.connectors.salesforce import Salesforce, Session
from ensue.core import connections
from ensue.core.tables import Connection
from ensue.engine.services import Services

VENDORS: Mapping[str, type[Crm]] = {"hubspot": HubSpot, "salesforce": Salesforce}

# By a connection's sealed settings, so that saving it again starts afresh.
_sessions: LRUCache[str, Session] = LRUCache(1024)


def client_for(services: Services, connection: Connection) -> Crm:
    """Call this on the event loop. It makes no request, and is cheap enough for each use."""
    settings: dict[str, Any] = connections.settings_of(services.keyring, connection)
    http, now = services.transports.http, services.clock.now
    if connection.kind == "hubspot":
        return HubSpot(http, now, settings)
    if connection.kind == "salesforce":
        return Salesforce(http, now, settings, _sessions.setdefault(connection.sealed, Session()))
    raise Fault(f"the connection '{connection.name}' is of the kind '{connection.kind}', which is not a CRM")
