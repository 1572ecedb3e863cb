"""`ensue` as a real process, forked from one that has done the imports, which are most of a start's cost."""

import importlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
from multiprocessing.connection import Connection

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, env, stderr):
        reading, writing = os.pipe()
        self.stdout = os.fdopen(reading)
        with Connection(writing) as output, Connection(os.dup(stderr.fileno())) as errors:
            self._process = _CONTEXT.Process(target=_run, args=(list(map(str, arguments)), env, output, errors))
            self._process.start()
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise subprocess.TimeoutExpired("ensue", timeout)
        return self._process.exitcode

    def communicate(self):
        """Wait for the end, and give the output that has not been read."""
        output = "" if self.stdout.closed else self.stdout.read()
        self.stdout.close()
        self.wait()
        return output


def _run(arguments, env, output, errors):
    from ensue.cli.main import main
    from ensue.store import ids

    os.dup2(output.fileno(), 1)
    os.dup2(errors.fileno(), 2)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", 1, closefd=False) for number in (1, 2))
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    importlib.reload(ids)  # each process draws its own part of an id
    sys.argv = ["ensue", *arguments]
    main()
