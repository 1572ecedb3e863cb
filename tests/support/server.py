"""`ensue serve` and the other commands, as real processes."""

import os
import re
import subprocess
import sys
import time

import ensue

COMMAND = (sys.executable, "-m", "ensue")


def environment(home, **settings):
    ours = {"home": home, "allow_hosts": "127.0.0.1", **settings}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ENSUE_")}
    return inherited | {f"ENSUE_{name.upper()}": str(value) for name, value in ours.items() if value}


def run_command(env, *arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], env=env, capture_output=True, text=True, **options)


def eventually(check, seconds=60):
    """Another process is doing the work, so there is nothing to wait on but its answers."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not come about in time"
        time.sleep(0.02)
    return result


class Server:
    def __init__(self, home, **settings):
        self.home, self.env, self.port = home, environment(home, **settings), 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = [*COMMAND, "serve", "--port", str(self.port)]
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        self.url, self.port = re.search(r"(http://.*:(\d+))", self.process.stdout.readline()).groups()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def client(self):
        return ensue.Client(self.url, self.env.get("ENSUE_API_KEY") or (self.home / "api-key").read_text().strip())

    def command(self, *arguments, **options):
        return run_command(self.env | {"ENSUE_URL": self.url}, *arguments, **options)
