"""The tools that edit, check, save and activate an automation, and resolve its comments."""

import asyncio
from typing import Annotated, Any

from msgspec import Meta

from ensue.authoring import drafts
from ensue.authoring.arguments import Arguments, Name, Word
from ensue.authoring.drafts import Draft
from ensue.authoring.operations import Operation
from ensue.automations import comments, lifecycle, listing, readiness
from ensue.automations.comments import CommentView, Remark, Resolution
from ensue.automations.listing import AutomationView
from ensue.core.access import Actor
from ensue.core.errors import Invalid, Refused
from ensue.definition.compiler import compile_document
from ensue.definition.plan import Plan
from ensue.definition.problems import InvalidDocument
from ensue.definition.source import Source
from ensue.engine import auditing
from ensue.routing.caller import Acting
from ensue.store.scope import of_location
from ensue.store.transaction import Transaction


class EditDraft(Arguments):
    name: Name
    operations: Annotated[tuple[Operation, ...], Meta(max_length=200, description="Done in order: all, or none.")] = ()
    start_from: Annotated[
        Word | None,
        Meta(description="First replace the whole draft with 'saved' (the latest version), 'empty' or a recipe."),
    ] = None


class Validate(Arguments):
    name: Name


class SaveDraft(Arguments):
    name: Name
    description: Annotated[Remark, Meta(description="What changed and why, for the version history.")]
    resolves: Annotated[
        tuple[Word, ...], Meta(max_length=100, description="Ids of the comments that this applies.")
    ] = ()


class ResolveComment(Arguments):
    name: Name
    comment_id: Word
    note: Annotated[Remark, Meta(description="What was done, or why nothing was.")]
    version: Annotated[int | None, Meta(description="The saved version that makes the change, if any does.")] = None


class Activate(Arguments):
    name: Name
    version: Annotated[int | None, Meta(description="The saved version that new runs are to use.")] = None
    on: Annotated[bool | None, Meta(description="Turn it on or off. Left out, the switch stays as it is.")] = None


async def edit_draft(caller: Acting, given: EditDraft) -> dict[str, Any]:
    auditing.note(name=given.name)
    draft = await caller.write(drafts.edit, given.name, given.start_from, given.operations)
    return _standing(draft, (await _compiled(caller, draft))[1])


async def validate(caller: Acting, given: Validate) -> dict[str, Any]:
    draft = await caller.read(drafts.current, given.name)
    plan, invalid = await _compiled(caller, draft)

    def against_turning_on(tx: Transaction, actor: Actor, plan: Plan) -> list[str]:
        try:
            lifecycle.check_location(tx, actor, plan.name, None, plan.location)
            with tx.within(of_location(plan.location)):
                readiness.check(tx, caller.services, actor.workspace_id, plan)
        except Refused as refusal:
            return str(refusal).splitlines()
        return []

    reasons = {"against_turning_on": await caller.read(against_turning_on, plan)} if plan else {}
    return _standing(draft, invalid) | reasons


async def save_draft(caller: Acting, given: SaveDraft) -> dict[str, Any]:
    if not 0 < len(given.description.strip()) <= 1000:
        raise Invalid("'description' must say what changed, in up to 1,000 characters.")
    draft = await caller.read(drafts.current, given.name)
    plan, invalid = await _compiled(caller, draft)
    if invalid and not invalid.only_lacks_settings:
        raise invalid
    auditing.note(name=draft.name, comments=" ".join(given.resolves) or None)

    def save(tx: Transaction, actor: Actor) -> dict[str, Any]:
        source, words = Source.of(draft.document), given.description
        applied = lifecycle.apply(
            tx, actor, caller.services, source, plan, draft=True, description=words, based_on=draft.based_on
        )
        drafts.note_saved(tx, actor, draft, applied.version)
        for comment_id in dict.fromkeys(given.resolves):
            comments.resolve(tx, actor, draft.name, comment_id, Resolution(applied.version, words))
        changes = listing.compare(tx, actor, draft.name, draft.based_on, applied.version) if draft.based_on else None
        return {
            "name": draft.name,
            "version": applied.version,
            "based_on": draft.based_on,
            "changed": applied.changed,
            "active_version": applied.automation.version,
            "on": applied.automation.is_on,
            "problems": _problems(invalid),
            "changes": changes and changes.data,
        }

    return await caller.write(save)


async def resolve_comment(caller: Acting, given: ResolveComment) -> CommentView:
    auditing.note(name=given.name)
    return await caller.write(comments.resolve, given.name, given.comment_id, Resolution(given.version, given.note))


async def activate(caller: Acting, given: Activate) -> AutomationView:
    if given.version is None and given.on is None:
        raise Invalid("Give 'version', 'on' or both.")
    auditing.note(name=given.name, number=given.version, on=given.on)

    def change(tx: Transaction, actor: Actor) -> AutomationView:
        if given.on is False:
            lifecycle.switch(tx, actor, caller.services, given.name, on=False)
        if given.version is not None:
            lifecycle.activate(tx, actor, caller.services, given.name, given.version)
        if given.on:
            lifecycle.switch(tx, actor, caller.services, given.name, on=True)
        return AutomationView.of(lifecycle.find(tx, actor, given.name))

    return await caller.write(change)


async def _compiled(caller: Acting, draft: Draft) -> tuple[Plan | None, InvalidDocument | None]:
    try:
        return await asyncio.to_thread(compile_document, Source(draft.document), caller.services.catalog), None
    except InvalidDocument as invalid:
        return None, invalid


def _problems(invalid: InvalidDocument | None) -> list[dict[str, Any]]:
    return [{"step": each.step, "message": each.message} for each in (invalid.problems if invalid else ())]


def _standing(draft: Draft, invalid: InvalidDocument | None) -> dict[str, Any]:
    is_behind = draft.latest != draft.based_on
    standing = {
        "name": draft.name,
        "based_on": draft.based_on,
        "problems": _problems(invalid),
        "can_save": not is_behind and (invalid is None or invalid.only_lacks_settings),
    }
    if is_behind:
        standing["conflict"] = (
            f"Someone has saved version {draft.latest} since this draft was begun. Read that version, "
            "then make your edits again with start_from 'saved'."
        )
    return standing
