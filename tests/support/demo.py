"""`ensue demo --serve`, as a `Server`."""

import re
import subprocess
from pathlib import Path

from tests.support.server import COMMAND, Server


class DemoServer(Server):
    """`with DemoServer(tmp_path) as server: page.goto(server.link)` is signed in. `app.sign_in` works too."""

    def launch(self):
        env = self.env | {"TMPDIR": str(self.home)}  # so that a killed demo leaves nothing behind
        command = [*COMMAND, "demo", "--serve"]
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=self._log, text=True)

    def wait_until_up(self):
        for line in self.process.stdout:
            if found := re.search(r"((http://.*:(\d+))/demo/\S+)", line):
                self.link, self.url, self.port = found.groups()
            elif line.startswith("Data folder: "):
                self.home = Path(line.partition(": ")[2].strip())
                return
        self._log.seek(0)
        raise AssertionError(self._log.read())
