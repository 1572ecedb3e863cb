"""The dunning workload on Temporal's development server (`temporal` on PATH), with local activities."""

import asyncio
import subprocess
import tempfile
from datetime import timedelta
from typing import Any

import aiohttp
import harness
import uvloop
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

http: aiohttp.ClientSession
TIMEOUT = timedelta(seconds=30)


@activity.defn
async def call(url: str, event: dict[str, Any]) -> int:
    async with http.post(url, json=event) as response:
        await response.read()
        return response.status


@workflow.defn
class Dunning:
    @workflow.run
    async def run(self, url: str, delay: int, event: dict[str, Any]) -> None:
        if event["amount"] > 100:
            await workflow.execute_local_activity(call, args=[url + "/first", event], start_to_close_timeout=TIMEOUT)
            await workflow.sleep(delay)
            await workflow.execute_local_activity(call, args=[url + "/second", event], start_to_close_timeout=TIMEOUT)


async def main(folder: str) -> None:
    global http
    opts, port = harness.options(), harness.free_port()
    command = f"temporal server start-dev --headless --ip 127.0.0.1 --port {port} --db-filename {folder}/temporal.db"
    server = await asyncio.create_subprocess_exec(
        *command.split(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        await harness.wait_for_port(port)
        client = await Client.connect(f"127.0.0.1:{port}")
        runner = UnsandboxedWorkflowRunner()
        worker = Worker(client, task_queue="bench", workflows=[Dunning], activities=[call], workflow_runner=runner)
        async with harness.receiver() as url, aiohttp.ClientSession() as http, worker:

            async def send(event: dict[str, Any]) -> None:
                await client.start_workflow(
                    Dunning.run, args=[url, opts.delay, event], id=event["id"], task_queue="bench"
                )

            await harness.measure("temporal", send, url, opts)
    finally:
        server.kill()
        await server.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        uvloop.run(main(scratch))
