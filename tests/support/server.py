"""`ensue serve` and the other commands, as real processes."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
from typer.testing import CliRunner

import ensue
from ensue.cli.main import app
from tests.support.forking import Forked
from tests.support.ports import reserve_port
from tests.support.steps import RECEIVER

COMMAND = (sys.executable, "-m", "ensue")


def environment(home, **settings):
    # Real mail needs a public URL. Without mail there is none, so that links lead to the test's own server.
    mail = {"url": "https://ensue.example", "relay_domains": "example.com"} if settings.get("smtp_url") else {}
    ours = {"home": home, "allow_hosts": "127.0.0.1", **mail, **settings}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ENSUE_")}
    return inherited | {f"ENSUE_{name.upper()}": str(value) for name, value in ours.items() if value}


def run_command(env, *arguments, check=False):
    with tempfile.TemporaryFile("w+") as errors:
        process = Forked(arguments, env, errors)
        try:
            output = process.communicate()
        finally:
            process.kill()
        errors.seek(0)
        result = subprocess.CompletedProcess(arguments, process.wait(), output, errors.read())
    assert not check or result.returncode == 0, result.stderr
    return result


def eventually(check, seconds=60):
    """Another process is doing the work, so there is nothing to wait on but its answers."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        if result := check():
            return result
        assert began < deadline, "it did not come about in time"
        # A costly check is made less often, or it would take the processor from the work that it waits for.
        time.sleep(min(max(0.02, 4 * (time.monotonic() - began)), 0.5))


class Server:
    def __init__(self, home, role="serve", **settings):
        self.home, self.role, self.env, self.port = home, role, environment(home, **settings), 0
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._held = ExitStack()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, failure, *_):
        self.kill()
        if failure:
            print(os.pread(self._log.fileno(), 10**8, 0)[-10_000:].decode())
        self._held.close()
        self._log.close()

    @property
    def log(self):
        content = os.pread(self._log.fileno(), 10**8, 0)
        return [json.loads(line) for line in content.split(b"\n")[:-1]]  # the last may be half written

    def get(self, path):
        headers = {"authorization": f"Bearer {self.key}"}
        return httpx.get(self.url + path, headers=headers, timeout=40, verify=False)  # no TLS, so load no certificates

    @property
    def key(self):
        return self.env.get("ENSUE_API_KEY") or (self.home / "api-key").read_text().strip()

    def start(self):
        self.launch()
        self.wait_until_up()

    def launch(self):
        self.process = Forked([self.role, "--port", self.port], self.env, self._log)

    def wait_until_up(self):
        self.url, self.port = re.search(r"(http://.*:(\d+))", self.process.stdout.readline()).groups()

    def kill(self):
        self.process.kill()
        self.process.communicate()
        if self.port:
            with suppress(OSError):
                reserve_port(self._held, int(self.port))

    def client(self):
        return ensue.Client(self.url, self.key)

    def command(self, *arguments, **options):
        return run_command(self.env | {"ENSUE_URL": self.url}, *arguments, **options)

    def invoke(self, *arguments, **options):
        """`command` within this process, which is much quicker."""
        env = {"ENSUE_URL": self.url, "ENSUE_API_KEY": self.key}
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False, **options)


@contextmanager
def cluster(home, roles, **settings):
    """Processes that all start at the same moment."""
    servers = [Server(home, role, **settings) for role in roles]
    with ExitStack() as stack:
        for server in servers:
            server.launch()
            stack.push(server)
        for server in servers:
            server.wait_until_up()
        yield servers


def document(receiver, *steps, name="flow", **more):
    return json.dumps({"name": name, "steps": steps, **more}).replace(RECEIVER, receiver.url)
