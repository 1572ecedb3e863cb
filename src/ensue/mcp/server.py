"""The MCP server. It is made anew for each request and its caller, so any process can answer any request."""

from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from ensue.authoring import offered
from ensue.authoring.tools import INSTRUCTIONS, call_tool, tools_for
from ensue.core.access import Actor
from ensue.engine.engine import Engine

_VIA = "mcp"
_VERSION = version("ensue")


async def answer(engine: Engine, actor: Actor, scope: Scope, receive: Receive, send: Send) -> None:
    # Any Host is taken: a page on another site cannot send the key, so DNS rebinding gains it nothing.
    manager = StreamableHTTPSessionManager(_server(engine, actor), json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def _server(engine: Engine, actor: Actor) -> Server[Any]:
    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        tools = [
            _tool(each.name, each.description, each.schema, changes=each.changes, is_live=each.makes_live)
            for each in tools_for(actor, live=True)
        ]
        tools += [
            _tool(each.name, each.description, each.schema, changes=True, is_live=True)
            for each in await offered.offered_to(engine, actor)
        ]
        return types.ListToolsResult(tools=tools)

    async def call(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if asked.name.startswith(offered.PREFIX):
            result = await offered.call_offered(engine, actor, asked.name, asked.arguments or {}, via=_VIA)
        else:
            result = await call_tool(engine, actor, asked.name, asked.arguments or {}, via=_VIA, live=True)
        # Text only: structured content would pass decimals through floats.
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)

    return Server("ensue", version=_VERSION, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call)


def _tool(name: str, description: str, schema: dict[str, Any], *, changes: bool, is_live: bool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=not changes, destructive_hint=is_live, open_world_hint=is_live)
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)
