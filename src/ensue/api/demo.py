"""The demo's server: sample data in a throwaway folder, and a link that signs its owner in."""

import hmac
import secrets
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ensue.api import server
from ensue.engine.engine import Engine
from ensue.routing import browsers
from ensue.routing.pages import PRIVATE, notice
from ensue.settings import Settings
from ensue.simulate.sample import filling

_PATH = "/demo/"


def serve(port: int, announce: Callable[[str, Path], None]) -> None:
    """No setting comes from the environment, so the user's own database and mail server are out of reach."""
    token = secrets.token_urlsafe(24)
    with tempfile.TemporaryDirectory(prefix="ensue-demo-") as folder:
        home = Path(folder)
        server.serve(
            Settings(home, log_level="error", is_offline=True),
            ("127.0.0.1", port),
            lambda url, _: announce(f"{url}{_PATH}{token}", home),
            api=True,
            build=filling.filled_engine,
            around=partial(_with_sign_in, token),
        )


def _with_sign_in(token: str, app: ASGIApp, engine: Engine) -> ASGIApp:
    unused = [f"{_PATH}{token}".encode()]

    async def sign_in(request: Request) -> Response:
        onward = RedirectResponse("/", 303, PRIVATE)
        if unused and request.method == "GET" and hmac.compare_digest(request.url.path.encode(), unused[0]):
            unused.clear()
            return browsers.remember(request, onward, engine.services, await engine.write(filling.admit_owner))
        return notice("This link has been used", "Start the demo again for a new one.", 404)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        is_ours = scope["type"] == "http" and scope["path"].startswith(_PATH)
        await (await sign_in(Request(scope)) if is_ours else app)(scope, receive, send)

    return answer
