"""The dunning workload on DBOS, started in-process: its fastest way in, with no HTTP intake."""

import os
import tempfile
from typing import Any

import aiohttp
import harness
import uvloop
from dbos import DBOS, SetWorkflowID

http: aiohttp.ClientSession


@DBOS.step()
async def call(url: str, event: dict[str, Any]) -> int:
    async with http.post(url, json=event) as response:
        await response.read()
        return response.status


@DBOS.workflow()
async def dunning(url: str, delay: int, event: dict[str, Any]) -> None:
    if event["amount"] > 100:
        await call(url + "/first", event)
        await DBOS.sleep_async(delay)
        await call(url + "/second", event)


async def main() -> None:
    global http
    opts = harness.options()
    with tempfile.TemporaryDirectory() as folder:
        database = opts.database or f"sqlite:///{folder}/dbos.sqlite"
        DBOS(config={"name": "bench", "system_database_url": database, "log_level": "ERROR"})
        DBOS.launch()
        async with harness.receiver() as url, aiohttp.ClientSession() as http:

            async def send(event: dict[str, Any]) -> None:
                with SetWorkflowID(f"{url}/{event['id']}"):
                    await DBOS.start_workflow_async(dunning, url, opts.delay, event)

            await harness.measure("dbos", send, url, opts)
    os._exit(0)  # DBOS's threads would keep the interpreter alive


if __name__ == "__main__":
    uvloop.run(main())
