"""The official MCP client, against a real server."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from ensue.authoring.drafts import recipe
from tests.support.server import COMMAND, Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@asynccontextmanager
async def connect(server, transport, **options):
    if transport == "stdio":
        env = server.env | {"ENSUE_URL": server.url, "ENSUE_API_KEY": server.key}
        async with Client(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=env)) as client:
            yield client
    else:
        headers = {"authorization": f"Bearer {server.key}", "host": "ensue.example"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
        ):
            yield client


async def use(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == fails, content.text
    return content.text if fails else json.loads(content.text)


@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_dunning_is_built_from_nothing(server, transport):
    name, (dunning, scenario) = f"dunning-{transport}", json.loads(json.dumps(recipe("dunning"), default=float))
    del scenario["automations"]
    dunning["steps"][3]["type"] = "dely"
    async with connect(server, transport) as client:
        assert "untrusted_data" in client.instructions
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert [tool for tool, hint in hints.items() if hint.destructive_hint] == ["activate"]
        assert "retry_invoice_payment" in (await use(client, "read_catalog"))["actions"]

        building = [{"op": "add", "step": step} for step in dunning["steps"]]
        building.append({"op": "set", "fields": {"exit_on": dunning["exit_on"]}})
        [problem] = (await use(client, "edit_draft", name=name, operations=building))["problems"]
        assert problem["step"] == "grace" and "Did you mean 'delay'?" in problem["message"]
        assert "'dely'" in await use(client, "save_draft", name=name, description="Too soon", fails=True)
        fix = {"op": "change", "key": "grace", "fields": {"type": "delay"}}
        assert (await use(client, "edit_draft", name=name, operations=[fix]))["problems"] == []

        played = await use(client, "simulate", name=name, scenario=scenario)
        assert played["unmet"] == [] and len(played["effects"]) == 11
        await use(client, "save_draft", name=name, description="Chase failed payments")

        with server.client() as person:
            person.request("POST", f"/automations/{name}/comments", {"step": "last_week", "text": "Make it 10 days"})
        [comment] = (await use(client, "list_comments", name=name))["data"]
        longer = {"op": "change", "key": comment["step"], "fields": {"config": {"duration": "10 days"}}}
        await use(client, "edit_draft", name=name, operations=[longer])
        saved = await use(client, "save_draft", name=name, description="Wait longer", resolves=[comment["id"]])
        assert (saved["version"], saved["active_version"], saved["on"]) == (2, None, False)

    path = f"/api/v1/automations/{name}"
    stored = server.get(f"{path}/versions/2").json()
    assert stored["description"] == "Wait longer"
    assert stored["document"]["steps"][-1]["then"][1]["config"] == {"duration": "10 days"}
    [resolved] = server.get(f"{path}/comments").json()["data"]
    assert (resolved["status"], resolved["resolved_version"]) == ("resolved", 2)
    log = server.get(f"/api/v1/audit?target={name}&operation=save_draft").json()["data"]
    assert [entry["via"] for entry in log] == ["mcp", "mcp"]


async def test_an_older_client_calls_an_automation_and_backtests_it(server):
    tool = {"description": "Doubles it.", "inputs": {"amount": "number"}}
    start = {"op": "add", "step": {"key": "start", "type": "trigger", "config": {"tool": tool}}}
    end = {"op": "add", "step": {"key": "end", "type": "stop"}}
    outputs = {"op": "set", "fields": {"outputs": {"twice": "{{trigger.amount * 2}}"}}}
    async with connect(server, "http", mode="legacy") as client:
        await use(client, "edit_draft", name="double", operations=[start, end, outputs])
        await use(client, "save_draft", name="double", description="First")
        await use(client, "activate", name="double", version=1, on=True)
        assert (await client.list_tools()).tools[-1].input_schema["required"] == ["amount"]
        assert (await use(client, "run_double", amount=0.35))["untrusted_data"] == {"twice": 0.7}
        tested = await use(client, "backtest", name="double")
        assert tested["status"] == "done" and tested["untrusted_data"]["report"]
        await use(client, "activate", name="double", on=False)


def test_a_key_is_needed(server):
    assert httpx.post(f"{server.url}/mcp", json={}).status_code == 401
    env = server.env | {"ENSUE_URL": server.url, "ENSUE_API_KEY": "wrong"}
    ended = subprocess.run([*COMMAND, "mcp"], env=env, input="", capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (1, "") and "This API key is not known" in ended.stderr


def test_starting_imports_neither_sdk():
    check = "import sys, ensue.cli.main, ensue.api.server; sys.exit(bool({'mcp', 'anthropic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
