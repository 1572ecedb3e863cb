"""The address of the MCP server. It takes an API key, and never a browser's sign-in."""

import asyncio
from importlib import import_module

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from ensue.api.problems import problem_response
from ensue.core.access import Permission
from ensue.routing.caller import SEND_A_KEY, Authenticator, Unauthenticated


def with_mcp(app: ASGIApp, authenticator: Authenticator) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in ("/mcp", "/mcp/"):
            await app(scope, receive, send)
            return
        request = Request(scope)
        try:
            if not request.headers.get("authorization"):
                raise Unauthenticated(SEND_A_KEY)
            caller = await authenticator.admit(request, Permission.READ)
        except Exception as error:
            await problem_response(error)(scope, receive, send)
            return
        server = await asyncio.to_thread(import_module, "ensue.mcp.server")  # slow the first time
        await server.answer(caller.engine, caller.actor, scope, receive, send)

    return serve
