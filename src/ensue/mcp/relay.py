"""MCP over standard input and output, passed on to a running server."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

T = TypeVar("T")

_PATIENCE = httpx2.Timeout(10, read=330)  # a tool trigger may wait 5 minutes for its run


async def relay(url: str, authorization: str) -> None:
    """Until standard input closes. Each request connects anew, so the server may restart in between."""
    refusals: list[str] = []

    async def note_refusal(response: httpx2.Response) -> None:
        if response.headers.get("content-type") == "application/problem+json":
            await response.aread()
            refusals.append(response.json()["detail"])

    async def ask(question: Callable[[Client], Awaitable[T]]) -> T:
        try:
            async with Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client:
                return await question(client)
        except Exception as error:
            reason = refusals[-1] if refusals else _cause(error)
            refusals.clear()
            raise MCPError(types.INTERNAL_ERROR, f"The request to Ensue at {url} failed: {reason}") from error

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=(await ask(lambda client: client.list_tools())).tools)

    async def call(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        result = await ask(lambda client: client.call_tool(asked.name, asked.arguments))
        return types.CallToolResult(content=result.content, is_error=result.is_error)

    async def instructions(client: Client) -> str | None:
        return client.instructions

    headers = {"authorization": authorization}
    async with httpx2.AsyncClient(headers=headers, timeout=_PATIENCE, event_hooks={"response": [note_refusal]}) as http:
        told = await ask(instructions)
        server: Server[Any] = Server(
            "ensue", version=version("ensue"), instructions=told, on_list_tools=list_tools, on_call_tool=call
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or type(error).__name__
