"""Trying a stored connection, and marking or mending it by what comes of that."""

from dataclasses import dataclass

from ensue.catalog.declarations import resolve
from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.core.errors import WrongState
from ensue.engine.engine import Engine


@dataclass(frozen=True, slots=True)
class Finding:
    ok: bool
    detail: str  # what was reached, or why not


async def check(engine: Engine, workspace_id: int, name: str) -> Finding:
    """Only a refusal marks it broken: an outage says nothing about the credentials."""
    services = engine.services
    connection = await engine.read(lambda tx: connections.find(tx, workspace_id, name))
    hook = services.catalog.connections[connection.kind].check
    if hook is None:
        raise WrongState(f"A connection of the kind '{connection.kind}' makes no calls, so there is nothing to check.")
    try:
        reached = await resolve(hook)(engine, connection, connections.settings_of(services.keyring, connection))
    except Fault as fault:
        reason = fault.message
        if fault.kind == "unauthorized":
            await engine.write(lambda tx: connections.mark_broken(tx, connection, reason))
        return Finding(False, reason)
    await engine.write(lambda tx: connections.mend(tx, connection))
    return Finding(True, reached)
