"""The page on which a person answers a step that waits for an approval or a form."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response

from ensue.automations.answers import InvalidAnswers, Question, answer_by_link, question
from ensue.core.errors import WrongState
from ensue.engine.engine import Engine
from ensue.features.inbound.pages import render
from ensue.features.inbound.pages.posts import posted, typed
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import notice, page

_DECISIONS = {"approve": True, "reject": False}
_NOT_OPEN = {
    "early": "This is not ready for an answer yet. Try again shortly.",
    "answered": "This has already been answered.",
    "closed": "This no longer takes an answer.",
}


@page
async def show_question(engine: RunningEngine, token: str) -> Response:
    """Answers nothing, so a mail scanner that opens the link does no harm."""
    return _show(await _find(engine, token), {}, {}, 200)


@page
async def answer_question(request: Request, engine: RunningEngine, token: str) -> Response:
    asked = await _find(engine, token)
    if asked.state != "open":
        return _show(asked, {}, {}, 409)
    given = await posted(request)
    values: Mapping[str, Any] = given
    thanks = "Thank you. We have received your answers."
    if asked.kind == "approval":
        approved = _DECISIONS.get(typed(given).get("decision", ""))
        if approved is None:
            return _show(asked, given, {"decision": "Choose Approve or Reject."}, 422)
        values = {"approved": approved, "comment": given.get("comment") or None}
        thanks = f"You {'approved' if approved else 'rejected'} this. Thank you."
    try:
        await engine.operate(lambda cycle: answer_by_link(cycle, token, values))
    except InvalidAnswers as invalid:
        return _show(asked, given, invalid.errors, 422)
    except WrongState as too_late:
        return notice(asked.title or "Your answer", str(too_late), 409)
    return notice(asked.title or "Thank you", thanks)


async def _find(engine: Engine, token: str) -> Question:
    return await engine.read(lambda tx: question(tx, engine.services.keyring, token))


def _show(asked: Question, given: Mapping[str, Any], errors: Mapping[str, str], status: int) -> Response:
    title = asked.title or "Your answer"
    if asked.state != "open":
        return notice(title, _NOT_OPEN[asked.state], status)
    shown = {"fields": asked.fields, "button": "Send", "page_id": None, "given": typed(given), "errors": errors}
    return render(f"{asked.kind}.html", title, asked.description, status, **shown)
