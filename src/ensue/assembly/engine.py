"""Putting an engine together."""

from collections.abc import Callable
from functools import partial

from sqlalchemy.exc import DBAPIError

from ensue.assembly.features import CATALOG
from ensue.catalog.declarations import Catalog, resolve
from ensue.core.keyring import Keyring
from ensue.core.workspaces import WrongKey, set_up
from ensue.engine.clock import Clock
from ensue.engine.context import Call
from ensue.engine.engine import Engine
from ensue.engine.registry import Registry
from ensue.engine.services import Services
from ensue.outbound.smtp_url import parse_smtp_url
from ensue.outbound.transports import Transports
from ensue.settings import Settings, SettingsError
from ensue.store.database import Database
from ensue.store.dialect import StoreUnavailable


def build_engine(
    settings: Settings,
    *,
    clock: Clock | None = None,
    transports: Transports | None = None,
    catalog: Catalog = CATALOG,
    durable: bool = True,
    observe: Callable[[Call], None] | None = None,
) -> Engine:
    """Open the database, bring it up to date, and give an engine that has not been started."""
    clock, transports = clock or Clock(), transports or network_transports(settings)
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        had_key = settings.secret_key_file.exists()
        keyring = Keyring.load(settings)
        database = Database(settings.database, clock.now, durable=durable)
    except OSError as error:
        raise SettingsError(f"The data folder cannot be used: {error}") from error
    try:
        database.catalog = catalog
        database.hooks += (partial(resolve(hook), keyring) for hook in catalog.record_hooks)
        database.migrate()
        with database.write() as tx:
            set_up(tx, settings, keyring)
        return Engine(Services(settings, catalog, clock, database, keyring, transports, Registry(catalog)), observe)
    except BaseException as error:
        database.close()
        if isinstance(error, WrongKey) and not had_key:
            settings.secret_key_file.unlink(missing_ok=True)  # made just now, and it would pass for the real one
        if isinstance(error, StoreUnavailable | DBAPIError):
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise SettingsError(f"The database cannot be opened: {cause}") from error
        raise


def network_transports(settings: Settings) -> Transports:
    from ensue.outbound.guard import AddressGuard
    from ensue.outbound.http import GuardedHttp
    from ensue.outbound.smtp import PooledSmtp

    try:
        guard = AddressGuard(settings.allow_hosts)
    except ValueError as error:
        raise SettingsError(str(error)) from error
    try:
        if settings.smtp_url:
            parse_smtp_url(settings.smtp_url)
    except ValueError as error:
        raise SettingsError(f"ENSUE_SMTP_URL is not valid: {error}") from error
    return Transports(GuardedHttp(guard), PooledSmtp(guard))
