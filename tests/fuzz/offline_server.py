"""`ensue serve` with the demo's transports, so that no URL or host name in a generated request is ever reached."""

import resource
from dataclasses import replace

from ensue.api import server
from ensue.assembly.engine import build_engine
from ensue.outbound.transports import Transports
from ensue.settings import Settings
from ensue.simulate.sample.network import NoSmtp, SampleHttp

MOST_MEMORY = 1024**3

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    server.serve(
        replace(Settings.from_environment(), is_offline=True),
        ("127.0.0.1", 0),
        lambda url, _: print(url, flush=True),
        api=True,
        build=lambda settings: build_engine(settings, transports=Transports(SampleHttp(), NoSmtp()), durable=False),
    )
