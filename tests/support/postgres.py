"""A real, throwaway PostgreSQL server on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

import psycopg
import pytest

from ensue.engine.job_queue import JobQueue
from ensue.store.database import Database
from tests.support.ports import reserve_port

MISSING = "PostgreSQL is not installed (no initdb was found), so the tests on it are skipped."


def _find_programs():
    on_path = shutil.which("initdb")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *([Path(on_path).resolve()] if on_path else [])]
    return found[0].parent if found else None


PROGRAMS = _find_programs()


def memory_folder():
    """A file system in memory, if there is one with room: a container's has 64 MB by default."""
    folder = Path("/dev/shm")
    return folder if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 2**31 else None


def add_peer(url):
    """Make it seem that another process is alive, so that calls are shared through the queue."""
    name = "ensue_process_peer"
    with psycopg.connect(url) as connection:
        connection.execute(
            "INSERT INTO pgqueuer (entrypoint, dedupe_key, priority, status, heartbeat)"
            " VALUES (%s, %s, 0, 'picked', now() + interval '1 hour')",
            (name, name),
        )
    return name


class Postgres:
    def __init__(self, *, fsync=True, parent=None):
        if not PROGRAMS:
            pytest.skip(MISSING)
        self._fsync, self._parent, self._names = fsync, parent, itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ensue-postgres-", dir=self._parent))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._held = ExitStack()
        self.port = reserve_port(self._held)
        self._run("initdb", "--auth=trust", "--username=ensue", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(check=False)
        self._held.close()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self._fsync}"
        if not self._fsync:  # dropping a database scans every buffer
            options += " -c shared_buffers=32MB -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self, check=True):
        """As in a crash: the next start recovers from the log."""
        vars(self).pop("_admin", None)
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate", check=check)

    def url(self, name="postgres"):
        return f"postgresql://ensue@127.0.0.1:{self.port}/{name}"

    def query(self, statement, name="postgres"):
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def database(self, *, migrated=False):
        """A new database: empty, or a copy of one that has its tables."""
        name, template = f"test_{next(self._names)}", self._migrated if migrated else "template1"
        self._admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} {self._strategy}")
        yield self.url(name)
        self._admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @cached_property
    def _admin(self):
        return self._held.enter_context(closing(psycopg.connect(self.url(), autocommit=True)))

    @property
    def _strategy(self):
        return "STRATEGY FILE_COPY" if self._admin.info.server_version >= 150000 else ""  # the only way before 15

    @cached_property
    def _migrated(self):
        name = f"template_{next(self._names)}"
        self._admin.execute(f"CREATE DATABASE {name}")
        with closing(Database(self.url(name), lambda: 0)) as database:
            database.migrate()
            with database.write() as tx:
                JobQueue(database, 30, None).install(tx)
        return name

    def _run(self, program, *arguments, check=True):
        command = [PROGRAMS / program, "--pgdata", self.folder / "data", *arguments]
        result = subprocess.run(command, user=self._user, cwd=self.folder, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout + result.stderr
