"""What the links in a mail open: the preference page, the pixel, and the redirect of a click."""

import logging
from base64 import b64decode
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from ensue.core import links
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.engine.engine import Engine
from ensue.features.inbound.pages.posts import posted
from ensue.features.messaging import engagement, preferences, tracking
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import PRIVATE, Pages, page
from ensue.store.dialect import Conflict, StoreUnavailable

log = logging.getLogger(__name__)

_PAGES = Pages(__name__)
_PIXEL = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_BUTTONS = {"leave": preferences.leave, "leave_all": preferences.leave_all, "come_back": preferences.come_back}


@page
async def show_preferences(engine: RunningEngine, token: str) -> Response:
    """Changes nothing, so a mail scanner that opens the link does no harm."""
    return await _preferences(engine, preferences.reader_of(engine.services.keyring, token), is_saved=False)


@page
async def change_preferences(request: Request, engine: RunningEngine, token: str) -> Response:
    """Takes the page's forms, and a mailbox provider's one-click request (RFC 8058), which is never redirected."""
    keyring = engine.services.keyring
    reader, form = preferences.reader_of(keyring, token), await posted(request)
    action = str(form.get("action", "leave"))
    if action == "choose":
        shown, ticked = _values(form, "shown"), _values(form, "topic")
        await engine.write(lambda tx: preferences.choose(tx, keyring, reader, shown, ticked))
    elif action in _BUTTONS:
        await engine.write(lambda tx: _BUTTONS[action](tx, keyring, reader))
    else:
        raise Invalid("Use one of the buttons on the page.")
    return await _preferences(engine, reader, is_saved=True)


@page
async def open_mail(request: Request, engine: RunningEngine, token: str) -> Response:
    workspace_id, message_id = links.read(engine.services.keyring, tracking.OPEN_PATH, token)
    if request.method == "GET":
        await _note(engine, workspace_id, message_id, "opened", None)
    return Response(_PIXEL, headers=PRIVATE, media_type="image/gif")


@page
async def follow_link(request: Request, engine: RunningEngine, token: str) -> Response:
    workspace_id, message_id, url = links.read(engine.services.keyring, tracking.CLICK_PATH, token)
    if request.method == "GET":
        await _note(engine, workspace_id, message_id, "clicked", {"link": url})
    return RedirectResponse(url, 302, PRIVATE)


async def _note(
    engine: Engine, workspace_id: int, message_id: str, what: engagement.Happening, detail: dict[str, str] | None
) -> None:
    actor = Actor(workspace_id, "tracking")
    try:
        await engine.write(lambda tx: engagement.note(tx, actor, engine.services, message_id, what, detail))
    except (StoreUnavailable, Conflict):  # the reader must still get where the link leads
        log.warning("an open or a click was not recorded", extra={"email": message_id})


async def _preferences(engine: Engine, reader: preferences.Reader, *, is_saved: bool) -> Response:
    found = await engine.read(lambda tx: preferences.current(tx, engine.services.keyring, reader))
    name, _, domain = reader.address.rpartition("@")
    whose = f"For {name[0]}…@{domain}"  # mail gets forwarded
    return _PAGES.render("preferences.html", "Email preferences", whose, is_saved=is_saved, **found._asdict())


def _values(form: dict[str, Any], name: str) -> list[str]:
    given = form.get(name, [])
    return given if isinstance(given, list) else [str(given)]
