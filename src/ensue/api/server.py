"""Running the engine, with or without the HTTP server, until the process is told to stop."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from ensue.api import logs
from ensue.api.app import create_app, create_worker_app, with_event_shortcut
from ensue.api.mcp import with_mcp
from ensue.api.web import with_web_app
from ensue.assembly.engine import build_engine
from ensue.core import invitations, links
from ensue.engine.engine import Engine
from ensue.settings import Settings, SettingsError

log = logging.getLogger(__name__)

_REQUEST_GRACE_S = 4
_STOP_WITHIN_S = 35


class _Server(uvicorn.Server):
    capture_signals = nullcontext  # type: ignore[assignment]  # uvicorn would end the process before the engine has


def serve(
    settings: Settings,
    address: tuple[str, int] | None,
    announce: Callable[[str | None, str | None], None],
    *,
    api: bool,
    build: Callable[[Settings], Engine] = build_engine,
    around: Callable[[ASGIApp, Engine], ASGIApp] = lambda app, _: app,
) -> None:
    """Without `api`, an address serves only health and metrics.

    `announce` is given the URL once it answers, and the link that creates the first owner while there is none.
    """
    logs.configure(settings.log_level)
    listener = _listen(*address) if address else None
    if api and listener and not settings.url:  # links lead to where this process listens
        settings = replace(settings, local_url=_url_of(listener))
    engine = build(settings)
    app = around(_every_door(engine), engine) if api else create_worker_app(engine)
    with engine.services.database.write() as tx:
        link = invitations.for_first_owner(tx) if api else None
    ready = partial(announce, _url_of(listener) if listener else None, links.url(settings, link.path) if link else None)
    gc.freeze()  # what start-up made is never garbage, so no collection needs to walk it
    gc.set_threshold(20_000)
    if sys.platform == "win32":
        asyncio.run(_run(engine, app, listener, ready))
    else:
        import resource

        import uvloop

        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(10_240, most_files) if most_files > 0 else 10_240, most_files))
        uvloop.run(_run(engine, app, listener, ready))


def _every_door(engine: Engine) -> ASGIApp:
    app = create_app(engine)
    return with_web_app(with_mcp(with_event_shortcut(app), app.state.authenticator))


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise SettingsError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from error


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


async def _run(engine: Engine, app: ASGIApp, listener: socket.socket | None, announce: Callable[[], None]) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, partial(_stop, loop, stopping))
    server, vital = _Server(_config(app)), engine.start()
    serving = [asyncio.create_task(server.serve([listener]))] if listener else []
    announce()
    try:
        ended, _ = await asyncio.wait(
            [*vital, *serving, asyncio.create_task(stopping.wait())], return_when="FIRST_COMPLETED"
        )
        log.info("stopping")
        server.should_exit = True
        await asyncio.gather(*serving, *ended)  # a task that failed ends the process, for its supervisor to restart
    finally:
        await engine.close()


def _stop(loop: asyncio.AbstractEventLoop, stopping: asyncio.Event, number: int, _: object) -> None:
    signal.signal(number, signal.SIG_DFL)  # a second signal ends the process at once, which is safe too
    loop.call_soon_threadsafe(stopping.set)
    deadline = threading.Timer(_STOP_WITHIN_S, os._exit, [1])  # a silent database can block a thread for ever
    deadline.daemon = True
    deadline.start()


def _config(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_REQUEST_GRACE_S,
    )
