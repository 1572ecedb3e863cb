"""Automations with a `tool` trigger, as tools. Calling one starts a real run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from sqlalchemy import select

from ensue.authoring.results import ToolResult, bounded, result_of, untrusted
from ensue.automations import runs
from ensue.automations.results import Result, await_result
from ensue.catalog.fields import Field, problems
from ensue.core import confinement
from ensue.core.access import Actor, Permission
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.events import NewEvent, check_size
from ensue.definition.plan import Trigger
from ensue.definition.source import Source
from ensue.engine.auditing import audited
from ensue.engine.engine import Engine
from ensue.engine.registry import compile_version
from ensue.features.inbound import checks
from ensue.features.inbound.declarations import TOOL
from ensue.features.inbound.deliveries import delivery
from ensue.language.errors import suggest
from ensue.machine.state import LIVE
from ensue.routing.caller import Acting
from ensue.routing.scope import confine
from ensue.store.scope import of_location
from ensue.store.tables import Automation, Version
from ensue.store.transaction import Transaction

PREFIX = "run_"

_PERMISSION = Permission.MANAGE_AUTOMATIONS  # as for starting a run through the API
_KEY = Field(checks.IDEMPOTENCY_KEY, description="A repeat with the same key starts nothing, and gets the same answer.")
_JSON_TYPES: dict[str, str | list[str]] = {"decimal": ["number", "string"], "duration": "string"}


@dataclass(frozen=True, slots=True)
class OfferedTool:
    name: str
    automation: Automation
    trigger: Trigger

    @property
    def description(self) -> str:
        return str(self.trigger.settings["description"])

    @property
    def inputs(self) -> tuple[Field, ...]:
        return checks.inputs(self.trigger.settings["inputs"] or {})

    @property
    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {field.name: _schema_of(field) for field in (*self.inputs, _KEY)},
            "required": [field.name for field in self.inputs if field.required],
            "additionalProperties": False,
        }


async def offered_to(engine: Engine, actor: Actor) -> list[OfferedTool]:
    if _PERMISSION not in actor.permissions:
        return []
    return await confine(Acting(engine, actor), by_location=True).read(_offered)


async def call_offered(
    engine: Engine, actor: Actor, name: str, arguments: Mapping[str, Any], *, via: str
) -> ToolResult:
    async def work() -> ToolResult:
        actor.require(_PERMISSION)
        caller = confine(Acting(engine, actor), by_location=True)
        tool, event = await caller.read(_prepare, name, Source.of(dict(arguments)).value)
        with audited(engine.services.keyring, actor, "call_tool", {"name": tool.automation.name}, via):
            await caller.engine.receive([event])
        timeout_s = checks.milliseconds(tool.trigger.settings["timeout"]) / 1000
        return await _answer(caller, await await_result(caller.engine, actor.workspace_id, event.id, timeout_s))

    return await result_of(work())


def _offered(tx: Transaction, actor: Actor, like: str | None = None) -> list[OfferedTool]:
    """With `like`, only those of the automations that could have a tool of that name."""
    live = {row.id: row for row in tx.fetch(Automation, [(actor.workspace_id,)]) if row.is_on}
    active = select(Version.table).filter_by(workspace_id=actor.workspace_id, status="active")
    if like is not None:
        ids = [row.id for row in live.values() if like.startswith(PREFIX + _plain(row.name))]
        active = active.where(Version.table.c.automation_id.in_(ids))
    likely = active.where(Version.table.c.document.contains(f'"{TOOL.name}":'))  # so that few are compiled
    found = []
    for version in tx.select(Version, likely):
        if automation := live.get(version.automation_id):
            triggers = [each for each in compile_version(version, tx.catalog).triggers if each.kind is TOOL]
            found += [
                OfferedTool(_tool_name(automation.name, each.key if len(triggers) > 1 else None), automation, each)
                for each in triggers
            ]
    return sorted(found, key=lambda tool: tool.name)


def _tool_name(automation: str, key: str | None) -> str:
    """Clients take 64 ASCII characters, with a prefix of their own. A name that had to change gets a digest."""
    whole = automation if key is None else f"{automation}/{key}"
    plain = _plain(whole)
    return PREFIX + (plain if plain == whole else f"{plain}_{sha256(whole.encode()).hexdigest()[:8]}")


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:36]


def _schema_of(field: Field) -> dict[str, Any]:
    kind = None if field.type == "any" else _JSON_TYPES.get(field.type, field.type)
    said = {"type": kind, "description": field.description or None}
    return {name: value for name, value in said.items() if value is not None}


def _prepare(tx: Transaction, actor: Actor, name: str, given: dict[str, Any]) -> tuple[OfferedTool, NewEvent]:
    if (tool := {each.name: each for each in _offered(tx, actor, like=name)}.get(name)) is None:
        tools = [each.name for each in _offered(tx, actor)]
        raise NotFound(f"There is no tool '{name[:100]}', or its automation is off.{suggest(name[:100], tools)}")
    payload = {each.name: each.default if given.get(each.name) is None else given[each.name] for each in tool.inputs}
    if found := problems((*tool.inputs, _KEY), given | payload, closed=True):
        raise Invalid(f"The arguments are not valid: {'; '.join(found)}")
    check_size(payload)
    only, email_path = (tool.automation.id, tool.trigger.key), tool.trigger.settings["email"]
    event = delivery(actor.workspace_id, only, TOOL.name, payload, key=given.get(_KEY.name), email_path=email_path)
    with tx.within(of_location(tool.automation.location_id)):
        confinement.place_event(tx, event)
    return tool, event


async def _answer(caller: Acting, result: Result) -> ToolResult:
    if result.run_id is None and result.outcome:
        raise WrongState(f"No run was started: {result.outcome}.")
    if result.run_id is None or result.status is None:
        raise NotFound("The answer to this call is no longer kept.")
    standing = {"run_id": result.run_id, "status": result.status}
    if result.status == "success":
        return bounded(standing | untrusted(result.output or {}))
    if result.status in LIVE:
        return bounded(standing | {"status": "running", "next": "Do not call again. Follow it with read_runs."})
    run = await caller.read(runs.detail, caller.services.catalog, result.run_id, 1)
    return bounded(standing | untrusted({"error": run.error}), is_error=True)
