"""A backup is one SQLite file, whichever database it was taken from. It also holds the data folder's keys."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Column, MetaData, Table, Text, inspect, select
from sqlalchemy.exc import DatabaseError

from ensue.core.keyring import Keyring, keep_secret
from ensue.core.workspaces import check_key
from ensue.engine.clock import Clock
from ensue.settings import Settings, SettingsError
from ensue.store.copying import copy, revision_of
from ensue.store.database import Database, migrate
from ensue.store.dialect import StoreUnavailable

_FILES = Table("backup_files", MetaData(), Column("name", Text), Column("content", Text))


def back_up(settings: Settings, path: Path, *, with_keys: bool) -> bool:
    """Take a consistent copy, also while the engine runs. Says whether the secret key is in it."""
    if path.exists():
        raise SettingsError(f"{path} exists already; a backup never overwrites.")
    files = [settings.api_key_file] + ([] if settings.secret_key else [settings.secret_key_file])
    kept = [{"name": file.name, "content": file.read_text()} for file in files if with_keys and file.exists()]
    with _explaining("The backup failed"), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(mode=0o600)
        with (
            _opened(settings.database) as database,
            _opened(f"sqlite:///{draft}") as backup,
            backup.write() as target,
            database.read() as source,
        ):
            copy(source, target)
            if settings.secret_key_file in files and with_keys and settings.secret_key_file.exists():
                check_key(source, Keyring.load(settings))
            _FILES.create(target.connection)
            for file in kept:
                target.execute(_FILES.insert().values(file))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(path)
    return any(file["name"] == settings.secret_key_file.name for file in kept)


def restore(settings: Settings, path: Path) -> None:
    """Fill an empty database from a backup, whole or not at all."""
    if not path.is_file():
        raise SettingsError(f"There is no file {path}.")
    with _explaining(f"{path} cannot be restored"), _opened(f"sqlite:///{path}") as backup, backup.read() as source:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        has_files = inspect(source.connection).has_table(_FILES.name)
        files: dict[str, str] = dict(map(tuple, source.execute(select(_FILES)))) if has_files else {}
        key_file = settings.secret_key_file
        secret = settings.secret_key or (key_file.read_text() if key_file.exists() else files.get(key_file.name, ""))
        with _opened(settings.database, exclusive=True) as database, database.write() as target:
            if revision_of(target) is not None:
                raise SettingsError("The database is not empty. Restore into a new database or a new data folder.")
            copy(source, target)
            migrate(target)
            check_key(target, Keyring(secret.strip()))
            for file in (settings.api_key_file, key_file):
                if file.name in files:
                    keep_secret(file, files[file.name].strip())


def _opened(url: str, *, exclusive: bool = False) -> closing[Database]:
    return closing(Database(url, Clock().now, exclusive=exclusive))


@contextmanager
def _explaining(what: str) -> Iterator[None]:
    try:
        yield
    except (StoreUnavailable, DatabaseError, OSError) as error:
        raise SettingsError(f"{what}: {getattr(error, 'orig', error)}") from error
