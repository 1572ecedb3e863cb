"""Workspaces. The first is the operator's: it creates the others, and the environment's mail settings are its own."""

from dataclasses import replace

from msgspec import UNSET, UnsetType
from phonenumbers import SUPPORTED_REGIONS
from sqlalchemy import func, select

from ensue.catalog.fields import describe
from ensue.core.access import Actor, add_key, new_key
from ensue.core.errors import Forbidden, Invalid
from ensue.core.keyring import Keyring, keep_secret
from ensue.core.tables import Workspace
from ensue.language.instants import check_zone
from ensue.settings import Settings, SettingsError
from ensue.store.dialect import RowLock
from ensue.store.transaction import Transaction

DEFAULT_WORKSPACE = 1


class WrongKey(SettingsError):
    pass


def set_up(tx: Transaction, settings: Settings, keyring: Keyring) -> None:
    """Create the default workspace and its owner's key on a first start; later, check the secret key."""
    if tx.insert_new([Workspace(DEFAULT_WORKSPACE, "Default", "UTC", keyring.digest("key check"), tx.now)]):
        key = settings.api_key or keep_secret(settings.api_key_file, new_key())
        add_key(tx, Actor(DEFAULT_WORKSPACE, "first start"), "Owner", "owner", key)
    check_key(tx, keyring)


def check_key(tx: Transaction, keyring: Keyring) -> None:
    # One column only, so that this also reads the database of an earlier release.
    stored = tx.execute(select(Workspace.table.c.key_check).filter_by(id=DEFAULT_WORKSPACE)).scalar()
    if stored != keyring.digest("key check"):
        raise WrongKey(
            "This database was written with another secret key than the one in ENSUE_SECRET_KEY or, failing that, in "
            "the data folder's 'secret-key' file. Every process needs the key of the first start."
        )


def workspace(tx: Transaction, workspace_id: int, lock: RowLock = None) -> Workspace:
    found = tx.get(Workspace, workspace_id, lock=lock)
    assert found is not None
    return found


def require_first(actor: Actor) -> None:
    if actor.workspace_id != DEFAULT_WORKSPACE:
        raise Forbidden("This concerns the whole server, so it is only for the first workspace.")


def settings_for(settings: Settings, workspace_id: int) -> Settings:
    """Another workspace must not send through the operator's mail server, or as the operator's domains."""
    return settings if workspace_id == DEFAULT_WORKSPACE else replace(settings, smtp_url=None, relay_domains=())


def create(tx: Transaction, actor: Actor, name: str, timezone: str, phone_country: str | None) -> Workspace:
    require_first(actor)
    first = workspace(tx, DEFAULT_WORKSPACE, lock="wait")  # so that two at once get different numbers
    number = tx.execute(select(func.max(Workspace.table.c.id))).scalar_one() + 1
    tx.insert([Workspace(number, name, "UTC", first.key_check, tx.now)])
    return update_workspace(tx, Actor(number, actor.name), name, timezone, phone_country)


def update_workspace(
    tx: Transaction, actor: Actor, name: str | None, timezone: str | None, phone_country: str | UnsetType | None = UNSET
) -> Workspace:
    row = workspace(tx, actor.workspace_id)
    row.name, row.timezone = name or row.name, timezone or row.timezone
    try:
        check_zone(row.timezone)
    except ValueError as error:
        raise Invalid(str(error)) from error
    if phone_country is not UNSET:
        row.phone_country = None if phone_country is None else _country(phone_country)
    tx.upsert([row], only=("name", "timezone", "phone_country"))
    return row


def _country(code: str) -> str:
    if code.upper() not in SUPPORTED_REGIONS:
        raise Invalid(
            f"'phone_country' must be an ISO 3166 code of two letters, such as US or GB, not {describe(code)}."
        )
    return code.upper()
