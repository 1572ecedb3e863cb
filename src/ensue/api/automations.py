"""Automations and their versions."""

import asyncio
from typing import Annotated, Any

from fastapi import Path, Query
from msgspec import Struct

from ensue.automations import lifecycle, listing, splits, usage
from ensue.automations.listing import AutomationStatus, AutomationView, VersionView
from ensue.automations.splits import VariantView
from ensue.automations.usage import Limits, UsageView
from ensue.core.access import Actor, Permission
from ensue.definition.compiler import compile_document
from ensue.definition.diff import Change
from ensue.definition.plan import Plan
from ensue.definition.problems import InvalidDocument
from ensue.definition.schema import json_schema
from ensue.definition.source import MAX_DOCUMENT_BYTES, Source, read_source
from ensue.engine import auditing
from ensue.routing.caller import Caller, Door, Paged, read_body
from ensue.routing.router import Router
from ensue.store.paging import Page
from ensue.store.transaction import Transaction

router = Router("automations")

VersionNumber = Annotated[int, Path(ge=1, lt=2**31)]
FileName = Annotated[str | None, Query(max_length=1000, description="The name to use in messages.")]


class ApplyResult(Struct):
    automation: AutomationView
    version: int
    changed: bool


class Validated(Struct):
    name: str


async def _compile(caller: Caller, file: str | None, *, draft: bool = False) -> tuple[Source, Plan | None]:
    """A draft may lack required settings, and then has no plan."""
    source = await asyncio.to_thread(read_source, await read_body(caller.request, "document", MAX_DOCUMENT_BYTES), file)
    try:
        return source, await asyncio.to_thread(compile_document, source, caller.services.catalog)
    except InvalidDocument as invalid:
        if draft and invalid.only_lacks_settings:
            return source, None
        raise


@router.post("/validate", Permission.MANAGE_AUTOMATIONS, body=dict[str, Any], by_location=True)
async def validate_document(caller: Door, file: FileName = None, draft: bool = False) -> Validated:
    """Check a document as applying it would, and store nothing."""
    source, _ = await _compile(caller, file, draft=draft)
    return Validated(source.value["name"])


@router.post("/automations", Permission.MANAGE_AUTOMATIONS, body=dict[str, Any], by_location=True)
async def apply_automation(
    caller: Door,
    on: Annotated[bool, Query(description="Also turn it on.")] = False,
    draft: Annotated[bool, Query(description="Save the version without activating it.")] = False,
    description: Annotated[str | None, Query(max_length=1000, description="What changed.")] = None,
    based_on: Annotated[int | None, Query(ge=0, description="Refuse unless this is the latest version, or 0.")] = None,
    file: FileName = None,
) -> ApplyResult:
    """Apply a JSON or YAML document by its `name`. An unchanged one makes no new version."""
    services = caller.services
    source, plan = await _compile(caller, file, draft=draft)

    auditing.note(name=source.value["name"], on=on or None, draft=draft or None)

    def apply(tx: Transaction, actor: Actor) -> ApplyResult:
        applied = lifecycle.apply(
            tx, actor, services, source, plan, draft=draft, description=description, based_on=based_on
        )
        automation = lifecycle.switch(tx, actor, services, source.value["name"], on=True) if on else applied.automation
        return ApplyResult(AutomationView.of(automation), applied.version, applied.changed)

    return await caller.write(apply)


@router.get("/automations", Permission.READ, by_location=True)
async def list_automations(caller: Door, paging: Paged, status: AutomationStatus | None = None) -> Page[AutomationView]:
    return await caller.read(listing.automations, paging, status)


@router.get("/automations/{name}", Permission.READ, by_location=True)
async def get_automation(caller: Door, name: str) -> AutomationView:
    return AutomationView.of(await caller.read(lifecycle.find, name))


@router.post("/automations/{name}/on", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def turn_on(caller: Door, name: str) -> AutomationView:
    return AutomationView.of(await caller.write(lifecycle.switch, caller.services, name, on=True))


@router.post("/automations/{name}/off", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def turn_off(caller: Door, name: str) -> AutomationView:
    """Stop new enrolment. Runs under way go on."""
    return AutomationView.of(await caller.write(lifecycle.switch, caller.services, name, on=False))


@router.post("/automations/{name}/archive", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def archive_automation(caller: Door, name: str) -> AutomationView:
    return AutomationView.of(await caller.write(lifecycle.archive, caller.services, name))


@router.get("/automations/{name}/versions", Permission.READ, by_location=True)
async def list_versions(caller: Door, name: str, paging: Paged) -> Page[VersionView]:
    return await caller.read(listing.versions, name, paging)


@router.get("/automations/{name}/versions/{number}", Permission.READ, by_location=True)
async def get_version(caller: Door, name: str, number: VersionNumber) -> VersionView:
    return await caller.read(listing.version, name, number)


@router.post("/automations/{name}/versions/{number}/activate", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def activate_version(caller: Door, name: str, number: VersionNumber) -> AutomationView:
    """New runs use this version. Runs under way keep theirs."""
    return AutomationView.of(await caller.write(lifecycle.activate, caller.services, name, number))


@router.post("/automations/{name}/versions/{number}/revert", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def revert_to_version(caller: Door, name: str, number: VersionNumber) -> ApplyResult:
    """Make a new active version with this one's document."""
    applied = await caller.write(lifecycle.revert, caller.services, name, number)
    return ApplyResult(AutomationView.of(applied.automation), applied.version, applied.changed)


@router.get("/automations/{name}/versions/{number}/changes", Permission.READ, by_location=True)
async def compare_versions(caller: Door, name: str, number: VersionNumber, to: int | None = None) -> Page[Change]:
    """What changed from this version to another, by default the latest."""
    return await caller.read(listing.compare, name, number, to)


@router.get("/automations/{name}/splits", Permission.READ, by_location=True)
async def list_split_results(caller: Door, name: str) -> Page[VariantView]:
    """For each variant of each split: how many subjects it got, and how many reached the goal."""
    return await caller.read(splits.results, name)


@router.get("/usage", Permission.READ)
async def get_usage(caller: Door, month: Annotated[str | None, Query(pattern=r"^\d{4}-\d{2}$")] = None) -> UsageView:
    """Tasks in a month (UTC), by default this one."""
    return await caller.read(usage.usage, month)


@router.put("/limits", Permission.ADMINISTER, body=Limits)
async def set_limits(caller: Door) -> UsageView:
    """A limit that is left out is lifted."""
    return await caller.write(usage.set_limits, await caller.body(Limits))


@router.get("/schema", Permission.READ, by_location=True)
async def get_document_schema(caller: Door) -> dict[str, Any]:
    """The JSON Schema of an automation document."""
    return json_schema(caller.services.catalog)
