"""A real, throwaway PostgreSQL server on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

MISSING = "PostgreSQL is not installed (no initdb was found), so the tests on it are skipped."


def _find_programs():
    on_path = shutil.which("initdb")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *([Path(on_path).resolve()] if on_path else [])]
    return found[0].parent if found else None


PROGRAMS = _find_programs()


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
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._run("initdb", "--auth=trust", "--username=ensue", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(check=False)
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self, check=True):
        """As in a crash: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate", check=check)

    def url(self, name="postgres"):
        return f"postgresql://ensue@127.0.0.1:{self.port}/{name}"

    def query(self, statement, name="postgres"):
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def database(self):
        name = f"test_{next(self._names)}"
        self.query(f"CREATE DATABASE {name}")
        yield self.url(name)
        self.query(f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, program, *arguments, check=True):
        command = [PROGRAMS / program, "--pgdata", self.folder / "data", *arguments]
        result = subprocess.run(command, user=self._user, cwd=self.folder, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout + result.stderr
