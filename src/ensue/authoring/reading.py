"""The tools that read automations, comments, runs and a customer's timeline."""

from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict

from ensue.authoring import drafts
from ensue.authoring.arguments import Arguments, Cursor, Name, Word
from ensue.authoring.operations import find_step
from ensue.authoring.results import untrusted
from ensue.automations import comments, lifecycle, listing, runs
from ensue.automations.comments import CommentStatus, CommentView
from ensue.automations.filters import Filters
from ensue.automations.listing import AutomationView
from ensue.automations.why.timeline import timeline
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.machine.state import RunStatus
from ensue.routing.caller import Acting
from ensue.store.paging import Page, Paging
from ensue.store.transaction import Transaction

_PAGE = 20
_STEPS = 50


class ReadAutomations(Arguments):
    name: Annotated[Word | None, Meta(description="Left out, all are listed.")] = None
    version: Annotated[int | None, Meta(description="Left out: your unsaved draft, or else the latest.")] = None
    step: Annotated[Word | None, Meta(description="Give only this step.")] = None
    cursor: Cursor = None


class ListComments(Arguments):
    name: Name
    status: CommentStatus = "open"
    cursor: Cursor = None


class ReadRuns(Arguments):
    run_id: Annotated[Word | None, Meta(description="Give this run with its steps. Left out, runs are listed.")] = None
    automation: Word | None = None
    contact: Annotated[Word | None, Meta(description="An id, email or phone.")] = None
    account: Word | None = None
    status: RunStatus | None = None
    cursor: Annotated[str | None, Meta(description="The `next` of the page before, or a run's `steps_next`.")] = None


class Explain(Arguments):
    customer: Annotated[Word, Meta(description="A contact's id, email or phone, or an account's id.")]
    automation: Word | None = None
    cursor: Cursor = None


async def read_automations(caller: Acting, given: ReadAutomations) -> dict[str, Any]:
    if given.name is not None:
        return await caller.read(_automation, given.name, given.version, given.step)
    if given.version is not None or given.step is not None:
        raise Invalid("'version' and 'step' go with 'name'.")
    listed = await caller.read(listing.automations, Paging(100, given.cursor), None)
    return {"automations": listed.data, "next": listed.next, "unsaved_drafts": await caller.read(drafts.unsaved_names)}


def _automation(tx: Transaction, actor: Actor, name: str, number: int | None, step: str | None) -> dict[str, Any]:
    draft = drafts.current(tx, actor, name)
    document = draft.document if number is None else listing.version(tx, actor, name, number).document
    shown = "your unsaved draft" if number is None and draft.is_unsaved else f"version {number or draft.latest}"
    found: dict[str, Any] = {"name": draft.name, "shown": shown}
    found |= {"document": document} if step is None else {"step": find_step(document, step)}
    if draft.latest:
        versions = listing.versions(tx, actor, name, Paging(10)).data
        found["automation"] = AutomationView.of(lifecycle.find(tx, actor, name))
        found["versions"] = [{key: v for key, v in asdict(each).items() if key != "document"} for each in versions]
        found["has_open_comments"] = bool(comments.listed(tx, actor, name, Paging(1), "open").data)
    return found


async def list_comments(caller: Acting, given: ListComments) -> Page[CommentView]:
    return await caller.read(comments.listed, given.name, Paging(_PAGE, given.cursor), given.status)


async def read_runs(caller: Acting, given: ReadRuns) -> dict[str, Any]:
    catalog = caller.services.catalog
    if given.run_id is None:
        filters = Filters(given.automation, given.contact, given.account)
        return untrusted(await caller.read(runs.runs, Paging(_PAGE, given.cursor), filters, given.status))
    if given.cursor:
        return untrusted(await caller.read(runs.steps, catalog, given.run_id, Paging(_STEPS, given.cursor), None, None))
    return untrusted(await caller.read(runs.detail, catalog, given.run_id, _STEPS))


async def explain(caller: Acting, given: Explain) -> dict[str, Any]:
    return untrusted(await caller.read(timeline, given.customer, given.automation, Paging(_PAGE, given.cursor)))
