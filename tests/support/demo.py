"""`ensue demo --serve`, as a `Server`."""

import re
from pathlib import Path

from tests.support.forking import Forked
from tests.support.server import Server


class DemoServer(Server):
    """`with DemoServer(tmp_path) as server: page.goto(server.link)` is signed in. `app.sign_in` works too."""

    def launch(self):
        env = self.env | {"TMPDIR": str(self.home)}  # so that a killed demo leaves nothing behind
        self.process = Forked(["demo", "--serve"], env, self._log)

    def wait_until_up(self):
        for line in self.process.stdout:
            if found := re.search(r"((http://.*:(\d+))/demo/\S+)", line):
                self.link, self.url, self.port = found.groups()
            elif line.startswith("Data folder: "):
                self.home = Path(line.partition(": ")[2].strip())
                return
        self._log.seek(0)
        raise AssertionError(self._log.read())
