"""The ASGI application."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ensue.api import (
    account,
    admin,
    attention,
    automations,
    backtests,
    brakes,
    catalog,
    comments,
    connections,
    dashboard,
    drafts,
    events,
    health,
    joining,
    ledger,
    moving,
    people,
    recipes,
    records,
    runs,
    upcoming,
    why,
)
from ensue.api.openapi import describe
from ensue.api.problems import EXPECTED, problem_response, resend_response
from ensue.assembly.features import ROUTERS
from ensue.catalog.declarations import resolve
from ensue.core.access import Permission
from ensue.engine.engine import Engine
from ensue.resend.api import routers as resend
from ensue.resend.errors import is_resends, with_failures
from ensue.routing.caller import Authenticator, Door
from ensue.routing.router import PREFIX, Router, json_response
from ensue.routing.scope import confine

_ROUTING = (
    *(events, automations, moving, runs, connections, records, ledger, admin, why, account, people, joining),
    *(upcoming, brakes, backtests, catalog, drafts, comments, attention, dashboard, recipes),
)


def _bare_app() -> FastAPI:
    # Behind a proxy, a redirect for a trailing slash would send the caller, and its key, to plain HTTP.
    app = FastAPI(title="Ensue", version=version("ensue"), openapi_url=None, redirect_slashes=False)
    app.include_router(health.routes)
    return app


def create_worker_app(engine: Engine) -> FastAPI:
    """Health and metrics alone."""
    app = _bare_app()
    app.state.authenticator = Authenticator(engine)
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, _answer_with_problem)
    return app


def create_app(engine: Engine) -> FastAPI:
    app = create_worker_app(engine)
    _add_routes(app)
    return app


def openapi_document() -> dict[str, Any]:
    return _add_routes(_bare_app())()


def _add_routes(app: FastAPI) -> Callable[[], dict[str, Any]]:
    """Gives the function that describes them."""
    meta = Router("meta")

    @meta.get("/openapi.json", Permission.READ, by_location=True)
    async def get_openapi_document(caller: Door) -> dict[str, Any]:
        return document()

    @cache
    def document() -> dict[str, Any]:
        return with_failures(describe(app, routers))

    features: list[Router] = list(map(resolve, ROUTERS))  # first, since a record's path would swallow theirs
    routers = [*features, *(module.router for module in _ROUTING), meta, *resend.ROUTERS]
    for router in routers:
        app.include_router(router.routes)
        app.include_router(router.signed)
    return document


async def _answer_with_problem(request: Request, error: Exception) -> Response:
    return resend_response(error) if is_resends(request.scope["path"]) else problem_response(error)


def with_event_shortcut(app: FastAPI) -> ASGIApp:
    """Call the busiest route's endpoint directly: routing and dependencies would cost more than all its own work."""
    authenticator: Authenticator = app.state.authenticator

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] != f"{PREFIX}/events" or scope["method"] != "POST":
            await app(scope, receive, send)
            return
        try:
            caller = await authenticator.admit(Request(scope, receive), Permission.SEND_EVENTS)
            response = json_response(await events.send_event(confine(caller, by_location=True)), 202)
        except Exception as error:
            response = problem_response(error)
        await response(scope, receive, send)

    return serve
