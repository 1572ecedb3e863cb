"""The page on which a customer leaves a review. Whatever the rating, it goes on to offer the public review page."""

from functools import partial
from typing import Any

from fastapi import Request, Response

from ensue.catalog.forms import read_form
from ensue.core import ledger, links
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.core.happenings import Fields, Surroundings, present
from ensue.features.billing import settings
from ensue.features.fieldwork.office.review_requests import KIND, PAGE
from ensue.features.inbound import pages as forms
from ensue.features.inbound.pages.posts import posted, typed
from ensue.language.instants import format_instant
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import Pages, page
from ensue.store.transaction import Transaction

_PAGES = Pages(__name__.rpartition(".")[0])
_RATINGS = ["5 - Excellent", "4 - Good", "3 - Fair", "2 - Poor", "1 - Very poor"]
_FIELDS: list[dict[str, Any]] = [
    {"name": "rating", "label": "Your rating", "type": "select", "options": _RATINGS, "required": True},
    {"name": "text", "label": "Tell us more", "type": "textarea"},
]


@page
async def show_review(engine: RunningEngine, token: str) -> Response:
    workspace_id, request_id = links.read(engine.services.keyring, PAGE, token)
    return _show(await engine.read(partial(_asked, workspace_id, request_id)), {}, {})


@page
async def submit_review(request: Request, engine: RunningEngine, token: str) -> Response:
    workspace_id, request_id = links.read(engine.services.keyring, PAGE, token)
    given = await posted(request)
    values, errors = read_form(_FIELDS, given)
    if errors:
        return _show(await engine.read(partial(_asked, workspace_id, request_id)), typed(given), errors)
    return _show(await engine.write(partial(_save, workspace_id, request_id, values)), {}, {})


def _asked(workspace_id: int, request_id: str, tx: Transaction, *, lock: bool = False) -> Fields:
    asked = ledger.get(tx, workspace_id, KIND, request_id, lock=lock)
    around = Surroundings(tx, Actor(workspace_id, "customer"), ())
    if asked is None or (around.instant(asked, "expiresAt") or 0) <= tx.now:
        raise NotFound("This link has expired.")
    is_answered = ledger.stored(tx, workspace_id, "review", request_id) is not None
    return asked | {"is_answered": is_answered, "business": settings.of(tx, workspace_id).business_name}


def _save(workspace_id: int, request_id: str, values: Fields, tx: Transaction) -> Fields:
    """The first answer stands, since runs may have acted on it. A test's made-up contact leaves no review."""
    asked = _asked(workspace_id, request_id, tx, lock=True)
    if not asked["is_answered"] and (customer := present(asked, "contactId", "accountId")):
        review = {"rating": int(values["rating"][0]), "text": values["text"], "createdAt": format_instant(tx.now)}
        review |= customer | present(asked, "locationId", "jobId") | {"source": "request"}
        ledger.put(tx, Actor(workspace_id, "customer"), "review", request_id, review)
    return asked | {"is_answered": True}


def _show(asked: Fields, given: Fields, errors: dict[str, str]) -> Response:
    if asked["is_answered"]:
        return _PAGES.render("thanks.html", "Thank you", asked["business"], url=asked["url"])
    values = {"fields": _FIELDS, "button": "Send", "given": given, "errors": errors, "page_id": None}
    return forms.render("form.html", "How did we do?", asked["business"], 422 if errors else 200, **values)
