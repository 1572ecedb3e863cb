"""Questions about a document that is still being written. Nothing here is stored."""

import asyncio
from itertools import islice
from typing import Annotated, Any

from fastapi import Query
from msgspec import Struct

from ensue.api.problems import DocumentProblem
from ensue.automations.offers import Offer, offers
from ensue.automations.samples import with_stored_ids
from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.definition.compiler import compile_document
from ensue.definition.outline import read_outline
from ensue.definition.places import Place
from ensue.definition.problems import InvalidDocument
from ensue.definition.source import MAX_DOCUMENT_BYTES, Source, read_source
from ensue.features.messaging import step_preview
from ensue.features.messaging.step_preview import StepMail
from ensue.language.instants import format_instant
from ensue.language.schedules import occurrences
from ensue.routing.caller import Caller, Door, read_body
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("drafts")

_EDIT = Permission.MANAGE_AUTOMATIONS
_OCCURRENCES = 5


class DraftCheck(Struct):
    problems: list[DocumentProblem]
    can_save: bool  # as a draft, which may lack required settings


class DraftSample(Struct):
    fields: list[Offer]
    payload: dict[str, Any]


class ScheduleDraft(Struct, forbid_unknown_fields=True):
    schedule: Any
    timezone: str = "UTC"


async def _source(caller: Caller) -> Source:
    return await asyncio.to_thread(read_source, await read_body(caller.request, "document", MAX_DOCUMENT_BYTES))


@router.post("/drafts/check", _EDIT, body=dict[str, Any], by_location=True)
async def check_draft(caller: Door) -> DraftCheck:
    """Every problem of a document, each with its step."""
    try:
        await asyncio.to_thread(compile_document, await _source(caller), caller.services.catalog)
    except InvalidDocument as invalid:
        found = [DocumentProblem(each.message, None, each.line, each.step) for each in invalid.problems]
        return DraftCheck(found, invalid.only_lacks_settings)
    return DraftCheck([], True)


@router.post("/drafts/references", _EDIT, body=dict[str, Any], by_location=True)
async def list_draft_references(
    caller: Door,
    step: Annotated[str | None, Query(description="The step that reads. Left out, `exit_on`.")] = None,
    event: Annotated[str | None, Query(description="The event that is waited for, in its own condition.")] = None,
) -> Page[Offer]:
    """The declared values that a step can read, each with its type, its rule operators and an example."""
    return Page(await asyncio.to_thread(offers, await _source(caller), caller.services.catalog, step, event), None)


@router.post("/drafts/sample", _EDIT, body=dict[str, Any], by_location=True)
async def make_draft_sample(caller: Door, trigger: str | None = None) -> DraftSample:
    """A payload for a test run from this trigger, or with none, a subroutine's inputs."""
    catalog = caller.services.catalog
    readable = await asyncio.to_thread(offers, await _source(caller), catalog, trigger)
    fields = [offer for offer in readable if offer.origin == "trigger"]
    return DraftSample(
        fields, await caller.read(with_stored_ids, catalog, {each.name: each.example for each in fields})
    )


@router.post("/drafts/email", _EDIT, body=dict[str, Any], by_location=True)
async def preview_draft_email(caller: Door, step: str = "") -> StepMail:
    """A `send_email` step's mail, with examples in place of its references."""
    source, catalog = await _source(caller), caller.services.catalog
    action = catalog.actions["send_email"]
    draft = (await asyncio.to_thread(read_outline, Place(source, []).at("steps"), catalog)).by_key.get(step)
    if draft is None or draft.kind is not action:
        raise Invalid(f"The document has no send_email step '{step}'.")
    config = draft.config.value if isinstance(draft.config.value, dict) else {}
    data = _examples(await asyncio.to_thread(offers, source, catalog, step))
    return await caller.read(step_preview.preview, action, config, data)


def _examples(readable: list[Offer]) -> dict[str, Any]:
    """Under every name by which a run could read them."""
    data: dict[str, Any] = {"steps": {}}
    for offer in readable:
        if offer.origin == "step":
            outputs = data["steps"].setdefault(offer.owner, {}).setdefault("outputs", {})
            outputs[offer.name] = offer.example
        elif offer.origin == "loop":
            data[offer.name] = offer.example
        else:
            data.setdefault(offer.owner, {})[offer.name] = offer.example
    for key, step in data["steps"].items():
        step["output"] = step["outputs"]
        data.setdefault(key, step)
    payload = data.get("trigger", {})
    return data | {"event": payload, "trigger": payload | {"inputs": payload}}


@router.post("/drafts/schedule", _EDIT, body=ScheduleDraft, by_location=True)
async def list_next_occurrences(caller: Door) -> Page[str]:
    """The next five times at which a schedule fires."""
    wanted, now = await caller.body(ScheduleDraft), format_instant(caller.services.clock.now())
    try:
        moments = await asyncio.to_thread(
            lambda: list(islice(occurrences(wanted.schedule, wanted.timezone, now), _OCCURRENCES))
        )
    except ValueError as error:
        raise Invalid(f"The schedule is not valid: {error}") from error
    return Page([format_instant(round(moment.timestamp() * 1000)) for moment in moments], None)
