"""A full disk and a database that is away: 503, nothing acknowledged that is not stored, and recovery unaided."""

import resource
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.postgres import Postgres
from tests.support.server import Server, document, eventually
from tests.support.steps import call, trigger


def check_outage(server, receiver, begin, end, sends=30, at_once=1):
    def send(n):
        event = {"name": "go", "id": n, "payload": {"n": n, "filler": "x" * 50_000}}
        headers = {"authorization": f"Bearer {server.key}"}
        return httpx.post(server.url + "/api/v1/events", json=event, headers=headers, timeout=60).status_code

    with server.client() as client, ThreadPoolExecutor() as pool:
        client.apply(document(receiver, trigger(), call("act", "{{trigger.n}}")), on=True)
        receiver.hold()
        statuses = [send(0)]
        receiver.wait_for(1, timeout=60)
        begin()
        try:
            receiver.release()  # so that a result, too, has to wait for the database
            while statuses.count(503) < 2 and len(statuses) < sends:
                statuses += pool.map(send, range(len(statuses), len(statuses) + at_once))
            assert set(statuses) == {202, 503}
            eventually(lambda: server.get("/readyz").status_code == 503)
            assert server.get("/healthz").status_code == 200
        finally:
            end()
        eventually(lambda: server.get("/readyz").status_code == 200)
        statuses.append(send(len(statuses)))
        acknowledged = {n for n, status in enumerate(statuses) if status == 202}
        eventually(lambda: {run["status"] for run in client.runs()} == {"success"})
        calls = [request.json for request in receiver.requests]
        assert statuses[-1] == 202 and acknowledged <= set(calls) and len(calls) == len(set(calls))


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk(tmp_path, receiver):
    with Server(tmp_path) as server:

        def limit(size):
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        # The kernel refuses to let any file grow, which SQLite meets as it meets a full disk.
        check_outage(
            server,
            receiver,
            lambda: limit((tmp_path / "ensue.db-wal").stat().st_size),
            lambda: limit(resource.RLIM_INFINITY),
        )


def test_a_database_that_is_down(tmp_path, own_postgres, receiver):
    with Server(tmp_path, database_url=own_postgres.url()) as server:
        check_outage(server, receiver, own_postgres.stop, own_postgres.start)


@pytest.mark.slow
def test_a_database_that_does_not_answer(tmp_path, own_postgres, receiver):
    postmaster = psutil.Process(int((own_postgres.folder / "data/postmaster.pid").read_text().split()[0]))

    def tell(number):
        postmaster.send_signal(number)  # first, so that it starts no process that the list would miss
        for process in postmaster.children():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    with Server(tmp_path, database_url=own_postgres.url()) as server:
        # Each refusal comes after 20 seconds of silence.
        check_outage(server, receiver, lambda: tell(signal.SIGSTOP), lambda: tell(signal.SIGCONT), at_once=2)


@pytest.mark.full_only
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_file_system_that_fills_up(tmp_path, receiver, kind):
    with ExitStack() as stack:
        disk = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=150m", "tmpfs", disk]).returncode:
            pytest.skip("needs the right to mount a small file system")
        stack.callback(subprocess.run, ["umount", disk])
        url = f"sqlite:///{disk}/ensue.db" if kind == "sqlite" else stack.enter_context(Postgres(parent=disk)).url()

        def fill():
            with pytest.raises(OSError, match="No space"):
                (disk / "filler").write_bytes(bytes(200_000_000))

        server = stack.enter_context(Server(tmp_path, database_url=url))
        check_outage(server, receiver, fill, (disk / "filler").unlink, sends=300)
