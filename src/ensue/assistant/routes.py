"""The assistant's routes. The server keeps no conversation: each request brings the draft and what was said."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from importlib import import_module
from logging import getLogger
from typing import Any, cast

from fastapi.responses import StreamingResponse
from msgspec import Struct

from ensue.assistant.declarations import ANTHROPIC, DEFAULT_MODEL
from ensue.assistant.exchange import AssistantRequest, AssistantUpdate
from ensue.authoring import drafts
from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.core.access import Permission
from ensue.core.errors import Invalid, Refused, WrongState
from ensue.core.tables import Connection
from ensue.engine import auditing
from ensue.language.jsoncodec import dumps
from ensue.routing.caller import Acting, Door
from ensue.routing.router import Router
from ensue.store.ids import new_id

log = getLogger(__name__)
router = Router("assistant")

_EDIT = Permission.MANAGE_AUTOMATIONS
_LONGEST_SILENCE_S = 15  # so that no proxy takes the stream for dead
_working: set[asyncio.Task[None]] = set()  # held until they have tidied up


class AssistantState(Struct):
    connection: str | None
    model: str | None


@router.get("/assistant", _EDIT, by_location=True)
async def get_assistant(caller: Door) -> AssistantState:
    """The connection that the assistant uses: the oldest of the kind `anthropic`, if there is one."""
    if (found := await _connection(caller)) is None:
        return AssistantState(None, None)
    settings = connections.settings_of(caller.services.keyring, found)
    return AssistantState(found.name, settings.get("model") or DEFAULT_MODEL)


@router.post("/assistant", _EDIT, body=AssistantRequest, by_location=True)
async def ask_assistant(caller: Door) -> AssistantUpdate:
    """Answers with one update a line, ending in `done` or `failed`. Nothing is saved. Hang up to stop it."""
    asked = await caller.body(AssistantRequest)
    if (found := await _connection(caller)) is None:
        raise WrongState("The assistant needs an Anthropic API key. An owner can add one under Connections.")
    if not isinstance(name := asked.document.get("name"), str):
        raise Invalid("The document needs a 'name'.")
    auditing.note(name=name)
    acting = Acting(caller.engine, replace(caller.actor, desk=new_id("turn")))
    name = await acting.write(drafts.put, name, asked.document)
    lines = _lines(acting, name, asked, connections.settings_of(caller.services.keyring, found))
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return cast(AssistantUpdate, StreamingResponse(lines, media_type="application/x-ndjson", headers=headers))


async def _connection(caller: Acting) -> Connection | None:
    found = await caller.read(lambda tx, actor: connections.of_kinds(tx, actor.workspace_id, [ANTHROPIC.name]))
    return next(iter(found), None)


async def _lines(caller: Acting, name: str, asked: AssistantRequest, settings: dict[str, Any]) -> AsyncIterator[str]:
    updates: asyncio.Queue[AssistantUpdate] = asyncio.Queue()

    async def work() -> None:
        ending = AssistantUpdate("done")
        try:
            await asyncio.to_thread(import_module, "ensue.assistant.turn")  # it would hold up the event loop
            from ensue.assistant.claude import connect
            from ensue.assistant.turn import Turn

            async with connect(caller.engine, settings) as claude:
                await Turn(caller, name, asked, updates.put).take(claude)
        except (Fault, Refused) as failure:
            ending = AssistantUpdate("failed", str(failure))
        except Exception:
            log.exception("the assistant failed")
            ending = AssistantUpdate("failed", "The assistant failed. The server's log has the details.")
        finally:
            try:
                await caller.write(drafts.clear_desk)
            finally:
                updates.put_nowait(ending)

    # A task of its own, which can still hang up on the model and tidy up once the response is cancelled.
    _working.add(task := asyncio.create_task(work()))
    task.add_done_callback(_working.discard)
    try:
        update = AssistantUpdate("waiting")
        while update.type not in ("done", "failed"):
            try:
                update = await asyncio.wait_for(updates.get(), _LONGEST_SILENCE_S)
            except TimeoutError:
                update = AssistantUpdate("waiting")
            yield dumps(update) + "\n"
    finally:
        task.cancel()
