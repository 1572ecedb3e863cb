"""The default workspace, and what a first start creates."""

from ensue.core.access import Actor, add_key, new_key
from ensue.core.errors import Invalid
from ensue.core.keyring import Keyring, keep_secret
from ensue.core.tables import Workspace
from ensue.language.instants import check_zone
from ensue.settings import Settings, SettingsError
from ensue.store.transaction import Transaction

DEFAULT_WORKSPACE = 1


def set_up(tx: Transaction, settings: Settings, keyring: Keyring) -> None:
    """Create the default workspace and its owner's key on a first start; later, check the secret key."""
    if tx.insert_new([Workspace(DEFAULT_WORKSPACE, "Default", "UTC", keyring.digest("key check"), tx.now)]):
        key = settings.api_key or keep_secret(settings.api_key_file, new_key())
        add_key(tx, Actor(DEFAULT_WORKSPACE, "first start"), "Owner", "owner", key)
    check_key(tx, keyring)


def check_key(tx: Transaction, keyring: Keyring) -> None:
    if workspace(tx, DEFAULT_WORKSPACE).key_check != keyring.digest("key check"):
        raise SettingsError(
            "This database was written with another secret key. Set ENSUE_SECRET_KEY to the contents of the "
            "'secret-key' file in the data folder of its first start; every process needs the same key."
        )


def workspace(tx: Transaction, workspace_id: int) -> Workspace:
    found = tx.get(Workspace, workspace_id)
    assert found is not None
    return found


def update_workspace(tx: Transaction, actor: Actor, name: str | None, timezone: str | None) -> Workspace:
    row = workspace(tx, actor.workspace_id)
    row.name, row.timezone = name or row.name, timezone or row.timezone
    try:
        check_zone(row.timezone)
    except ValueError as error:
        raise Invalid(str(error)) from error
    tx.upsert([row])
    return row
