"""Stored connections to outside services. Their settings are encrypted, and are opened only to make a call."""

from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace

from ensue.catalog.declarations import Catalog, resolve
from ensue.catalog.fields import problems
from ensue.core import links
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.core.identifiers import identifier
from ensue.core.keyring import Keyring
from ensue.core.tables import Connection
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.holds import release
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction


def hold_key(name: str) -> str:
    return f"connection:{name}"


def _place(workspace_id: int, name: str) -> str:
    return f"connection {workspace_id} {name}"


def save(
    tx: Transaction, actor: Actor, keyring: Keyring, catalog: Catalog, name: str, kind: str, settings: Mapping[str, Any]
) -> Connection:
    """Create or replace a connection. This also mends a broken one, and lets the effects that it held go on."""
    if kind not in catalog.connections:
        raise Invalid(f"'kind' must be one of {', '.join(catalog.connections)}.{suggest(kind, catalog.connections)}")
    if found := problems(catalog.connections[kind].settings, settings, closed=True):
        raise Invalid(f"The settings of connection '{name}' are not valid: {'; '.join(found)}")
    if validate := catalog.connections[kind].validate:
        resolve(validate)(tx, actor.workspace_id, settings)
    sealed = keyring.seal(dumps(settings), _place(actor.workspace_id, identifier(name, "name")))
    row = Connection(actor.workspace_id, name, kind, sealed, None, tx.now, tx.now)
    if (old := tx.get(Connection, actor.workspace_id, name)) and old.kind != kind:
        _arm(tx, old, is_removed=True)
    tx.upsert([row], only=("kind", "sealed", "broken", "updated_at"))
    release(tx, actor.workspace_id, hold_key(name))
    saved = find(tx, actor.workspace_id, name)
    _arm(tx, saved, is_removed=False)
    return saved


def _arm(tx: Transaction, connection: Connection, *, is_removed: bool) -> None:
    if arm := tx.catalog.connections[connection.kind].arm:
        resolve(arm)(tx, connection, is_removed)


def every(tx: Transaction, workspace_id: int) -> list[Connection]:
    return sorted(tx.fetch(Connection, [(workspace_id,)]), key=lambda connection: connection.name)


def of_kinds(tx: Transaction, workspace_id: int, kinds: Collection[str]) -> list[Connection]:
    """Oldest first, since the oldest is the default."""
    return sorted((row for row in every(tx, workspace_id) if row.kind in kinds), key=lambda row: row.created_at)


def target(connection: Connection) -> str:
    """What caps the calls that are made through it."""
    return f"connection:{connection.workspace_id}:{connection.name}"


def actor_of(connection: Connection) -> Actor:
    """Who history says made a change that came through it."""
    return Actor(connection.workspace_id, f"connection:{connection.name}")


def token(keyring: Keyring, connection: Connection) -> str:
    """For the URL that its service calls. A later connection of the same name has another."""
    return links.sign(keyring, connection.kind, connection.workspace_id, connection.name, connection.created_at)


def by_token(tx: Transaction, keyring: Keyring, kind: str, given: str) -> Connection:
    workspace_id, name, created_at = links.read(keyring, kind, given)
    found = tx.get(Connection, workspace_id, name)
    if found is None or (found.kind, found.created_at) != (kind, created_at):
        raise NotFound("The connection that this URL belonged to has been removed.")
    return found


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[Connection]:
    return page(tx, Connection, ("name",), paging, ascending=True, workspace_id=actor.workspace_id)


def find(tx: Transaction, workspace_id: int, name: str) -> Connection:
    found = tx.get(Connection, workspace_id, identifier(name, "connection"))
    if found is None:
        names = [connection.name for connection in every(tx, workspace_id)]
        raise NotFound(f"There is no connection '{name}'.{suggest(name, names)}")
    return found


def remove(tx: Transaction, actor: Actor, name: str) -> Connection:
    connection = find(tx, actor.workspace_id, name)
    tx.delete(Connection, [(actor.workspace_id, name)])
    _arm(tx, connection, is_removed=True)
    return connection


def settings_of(keyring: Keyring, connection: Connection) -> dict[str, Any]:
    opened: dict[str, Any] = loads_stored(
        keyring.open(connection.sealed, _place(connection.workspace_id, connection.name))
    )
    return opened


def with_settings(keyring: Keyring, connection: Connection, settings: Mapping[str, Any]) -> Connection:
    """A copy, which is neither checked nor stored."""
    return replace(connection, sealed=keyring.seal(dumps(settings), _place(connection.workspace_id, connection.name)))


def mend(tx: Transaction, used: Connection) -> None:
    """A connection works again with the settings that were used, so the effects that it held go on."""
    row = tx.get(Connection, used.workspace_id, used.name, lock="wait")
    if row and row.broken and row.sealed == used.sealed:
        row.broken, row.updated_at = None, tx.now
        tx.upsert([row])
        release(tx, row.workspace_id, hold_key(row.name))
        _arm(tx, row, is_removed=False)


def mark_broken(tx: Transaction, used: Connection, reason: str) -> None:
    """Mark a connection as refused, unless its settings have been replaced since they were used."""
    table = Connection.table
    same = (table.c.workspace_id == used.workspace_id, table.c.name == used.name, table.c.sealed == used.sealed)
    tx.execute(table.update().where(*same).values(broken=reason.replace("\0", ""), updated_at=tx.now))
