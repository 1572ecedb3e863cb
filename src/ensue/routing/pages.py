"""The pages that signed links open: one layout, with no script and nothing from outside."""

from base64 import b64encode
from collections.abc import Awaitable, Callable
from functools import wraps
from hashlib import sha256
from importlib.resources import files
from typing import Any, ParamSpec

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from ensue.core.errors import NotFound, Refused, TooLarge
from ensue.language.jsoncodec import JsonError
from ensue.store.dialect import Conflict, StoreUnavailable

P = ParamSpec("P")

_PACKAGE = __name__.rpartition(".")[0]
_STYLE = files(_PACKAGE).joinpath("templates/style.css").read_text(encoding="utf-8")
PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    **PRIVATE,
}


class Pages:
    """The templates in one package's `templates` folder. They extend `layout.html`."""

    def __init__(self, package: str) -> None:
        self._templates = Environment(
            loader=ChoiceLoader([PackageLoader(package), PackageLoader(_PACKAGE)]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

    def render(self, template: str, title: str, description: str | None, status: int = 200, **values: Any) -> Response:
        html = self._templates.get_template(template).render(
            title=title, description=description, style=_STYLE, **values
        )
        return HTMLResponse(html, status, _HEADERS)


_OWN = Pages(_PACKAGE)


def notice(title: str, text: str, status: int = 200) -> Response:
    return _OWN.render("notice.html", title, None, status, text=text)


def page(endpoint: Callable[P, Awaitable[Response]]) -> Callable[P, Awaitable[Response]]:
    """A person reads this endpoint's refusals, so they are pages too."""

    @wraps(endpoint)
    async def answering(*args: P.args, **kwargs: P.kwargs) -> Response:
        try:
            return await endpoint(*args, **kwargs)
        except NotFound as error:
            return notice("Not found", str(error), 404)
        except (Refused, JsonError) as error:
            return notice("This could not be sent", str(error), 413 if isinstance(error, TooLarge) else 422)
        except (StoreUnavailable, Conflict):
            return notice("Not available just now", "Reload this page in a moment.", 503)

    return answering
