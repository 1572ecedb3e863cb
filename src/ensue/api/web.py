"""The web app's files. They hold no data, so they need no key."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

_BASE = "/app/"
_HEADERS = {
    # A mail's preview is a sandboxed frame, which inherits this and needs its inline styles and its images.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: https:; object-src 'none'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """Any address but an asset's is one of the app's own pages."""
        is_asset = scope["path"].startswith(f"{_BASE}assets/")
        try:
            response = await super().get_response(f"assets/{Path(path).name}" if is_asset else "index.html", scope)
        except HTTPException as refusal:
            return PlainTextResponse(refusal.detail, refusal.status_code)
        response.headers.update(_HEADERS | {"Cache-Control": "max-age=31536000, immutable" if is_asset else "no-cache"})
        return response


def with_web_app(api: ASGIApp) -> ASGIApp:
    files = GZipMiddleware(_Files(directory=Path(__file__).with_name("static"), check_dir=False), compresslevel=5)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        app = files if path.startswith(_BASE) else RedirectResponse(_BASE) if path in ("/", "/app") else api
        await app(scope, receive, send)

    return serve
