"""Running the engine, with or without the HTTP server, until the process is told to stop."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import nullcontext

import uvicorn

from ensue.api.app import create_app, with_event_shortcut
from ensue.assembly.engine import build_engine
from ensue.engine.engine import Engine
from ensue.settings import Settings, SettingsError

_REQUEST_GRACE_S = 5


class _Server(uvicorn.Server):
    capture_signals = nullcontext  # type: ignore[assignment]  # uvicorn would end the process before the engine has


def serve(settings: Settings, address: tuple[str, int] | None, announce: Callable[[str | None], None]) -> None:
    """With no address, this is a worker. `announce` is given the URL once requests can be sent to it."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    engine = build_engine(settings)
    listener = _listen(*address) if address else None
    if sys.platform == "win32":
        asyncio.run(_run(engine, listener, announce))
    else:
        import resource

        import uvloop

        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(10_240, most_files) if most_files > 0 else 10_240, most_files))
        uvloop.run(_run(engine, listener, announce))


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise SettingsError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from error


async def _run(engine: Engine, listener: socket.socket | None, announce: Callable[[str | None], None]) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    engine.start()
    try:
        if listener is None:
            announce(None)
            await stopping.wait()
            return
        config = uvicorn.Config(
            with_event_shortcut(create_app(engine)),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_REQUEST_GRACE_S,
        )
        server = _Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        serving.add_done_callback(lambda _: stopping.set())
        gc.freeze()  # what start-up made is never garbage, so no collection needs to walk it
        gc.set_threshold(20_000)
        host, port = listener.getsockname()[:2]
        announce(f"http://{f'[{host}]' if ':' in host else host}:{port}")
        await stopping.wait()
        server.should_exit = True
        await serving
    finally:
        await engine.close()
