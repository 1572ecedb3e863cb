"""Automations as Resend has them: saved as native documents, and read back as they were sent."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from ensue.automations import lifecycle
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.identifiers import identifier
from ensue.definition.compiler import compile_document
from ensue.definition.source import Source
from ensue.engine.registry import announce_change
from ensue.engine.services import Services
from ensue.features.audience import segments, topics
from ensue.features.messaging import templates
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.resend import origins
from ensue.resend.tables import SentGraph, Title
from ensue.resend.translation import Connection, Graph, Step, Steps, native_name, translate
from ensue.resend.wire import Json, Window, ref, time
from ensue.store.tables import Automation
from ensue.store.transaction import Transaction

Status = Literal["enabled", "disabled"]

SENDER_NAME = "resend.emails"  # the subroutine behind POST /emails, which is not one of the caller's automations
_FINDERS: dict[origins.Kind, Any] = {"segment": segments.find, "topic": topics.find, "template": templates.find}


class NewAutomation(Struct, forbid_unknown_fields=True):
    name: str
    steps: Steps
    connections: list[Connection]
    status: Status = "disabled"


class AutomationChanges(Struct, forbid_unknown_fields=True):
    automation_id: str | None = None  # clients repeat it
    name: str | None = None
    status: Status | None = None
    steps: Steps | None = None
    connections: list[Connection] | None = None


def find(tx: Transaction, actor: Actor, name: str) -> Automation:
    automation = lifecycle.find(tx, actor, origins.ours(tx, actor, "automation", name))
    if automation.status == "archived" or automation.name == SENDER_NAME:
        raise NotFound(f"There is no automation '{name}'.")
    return automation


def create(tx: Transaction, actor: Actor, services: Services, wanted: NewAutomation) -> Automation:
    name = _new_name(tx, actor, wanted.name)
    automation = _save(tx, actor, services, name, Graph(wanted.steps, wanted.connections))
    _entitle(tx, automation, wanted.name)
    return lifecycle.switch(tx, actor, services, name, on=True) if wanted.status == "enabled" else automation


def update(tx: Transaction, actor: Actor, services: Services, name: str, changes: AutomationChanges) -> Automation:
    announce_change(tx)
    automation = find(tx, actor, name)
    if (changes.steps is None) != (changes.connections is None):
        raise Invalid("Give 'steps' and 'connections' together.")
    if changes.name is None and changes.status is None and changes.steps is None:
        raise Invalid("Give at least one of 'name', 'status', and 'steps' with 'connections'.")
    if changes.name is not None:
        _entitle(tx, automation, changes.name)
    if changes.status == "disabled":  # first, since only an automation that is on has to be ready
        lifecycle.switch(tx, actor, services, automation.name, on=False)
    if changes.steps is not None:
        if sent_graph(tx, automation, automation.version) is None:
            raise WrongState(f"'{automation.name}' is written as an Ensue document. Change it with 'ensue apply'.")
        _save(tx, actor, services, automation.name, Graph(changes.steps, changes.connections or []))
    is_on = changes.status == "enabled" or (changes.status is None and bool(automation.is_on))
    return lifecycle.switch(tx, actor, services, automation.name, on=is_on)


def duplicate(tx: Transaction, actor: Actor, services: Services, name: str) -> Automation:
    original = find(tx, actor, name)
    title = f"{_title(tx, original)[:240]} (copy)"
    if graph := sent_graph(tx, original, original.version):
        return create(tx, actor, services, NewAutomation(title, graph.steps, graph.connections))
    return _apply(tx, actor, services, document(tx, original, original.version) | {"name": _new_name(tx, actor, title)})


def listed(tx: Transaction, actor: Actor, window: Window, status: Status | None) -> Json:
    columns = Automation.table.c
    conditions = [columns.status != "archived", columns.name != SENDER_NAME]
    conditions += [columns.is_on == (status == "enabled")] if status else []
    rows = window.rows(tx, Automation, *conditions, workspace_id=actor.workspace_id)
    return window.answer(rows, lambda row: _summary(tx, row))


def detail(tx: Transaction, actor: Actor, name: str) -> Json:
    automation = find(tx, actor, name)
    graph = sent_graph(tx, automation, automation.version)
    shown = loads_stored(dumps(graph)) if graph else document(tx, automation, automation.version)
    return _summary(tx, automation) | {"steps": shown["steps"], "connections": shown.get("connections") or []}


def sent_graph(tx: Transaction, automation: Automation, version: int | None) -> Graph | None:
    row = tx.get(SentGraph, automation.workspace_id, automation.id, version or 0)
    return msgspec.convert(loads_stored(row.graph), Graph) if row else None


def document(tx: Transaction, automation: Automation, version: int | None) -> Json:
    return dict(loads_stored(lifecycle.find_version(tx, automation, version).document))


def with_own_ids(tx: Transaction, actor: Actor, step: Step) -> Step:
    """The step with Resend's ids replaced by ours. What it names has to exist."""

    def own(kind: origins.Kind, name: Any) -> Any:
        if not isinstance(name, str):
            return name
        name = origins.ours(tx, actor, kind, name)
        try:
            _FINDERS[kind](tx, actor, name)
        except NotFound as error:
            raise Invalid(f"step '{step.key}': {error}") from error
        return name

    config = dict(step.config)
    config |= {f"{kind}_id": own(kind, config[f"{kind}_id"]) for kind in _FINDERS if f"{kind}_id" in config}
    if isinstance(template := config.get("template"), dict) and "id" in template:
        config["template"] = template | {"id": own("template", template["id"])}
    return Step(step.key, step.type, config)


def _new_name(tx: Transaction, actor: Actor, title: str) -> str:
    """Applying goes by name, so a name that is taken would replace another automation."""
    announce_change(tx)  # which also holds off other writers
    return native_name(title, {SENDER_NAME, *(row.name for row in tx.fetch(Automation, [(actor.workspace_id,)]))})


def _save(tx: Transaction, actor: Actor, services: Services, name: str, graph: Graph) -> Automation:
    steps = [with_own_ids(tx, actor, step) for step in graph.steps]
    automation = _apply(tx, actor, services, translate(name, Graph(steps, graph.connections)))
    tx.upsert([SentGraph(automation.workspace_id, automation.id, automation.version or 0, dumps(graph))])
    return automation


def _apply(tx: Transaction, actor: Actor, services: Services, native: Json) -> Automation:
    source = Source.of(native)
    return lifecycle.apply(tx, actor, services, source, compile_document(source, services.catalog)).automation


def _entitle(tx: Transaction, automation: Automation, name: str) -> None:
    tx.upsert([Title(automation.workspace_id, automation.id, identifier(name, "name"))])


def _title(tx: Transaction, automation: Automation) -> str:
    return (tx.get(Title, automation.workspace_id, automation.id) or automation).name


def _summary(tx: Transaction, row: Automation) -> Json:
    return ref("automation", row.id) | {
        "name": _title(tx, row),
        "status": "enabled" if row.is_on else "disabled",
        "created_at": time(row.created_at),
        "updated_at": time(row.updated_at),
    }
