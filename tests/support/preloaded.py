"""What `forking` imports once for all its processes."""

import gc
from importlib import import_module

from ensue.assembly.features import ROUTERS
from ensue.catalog.declarations import resolve

for router in ROUTERS:
    resolve(router)
for module in (
    "ensue.api.server",
    "ensue.cli.main",
    "ensue.client.client",
    "ensue.outbound.http",
    "ensue.outbound.smtp",
    "ensue.store.postgres",
    "rich.console",
    "rich.table",
    "tests.support.forking",
    "uvloop",
):
    import_module(module)
gc.freeze()
