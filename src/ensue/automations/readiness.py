"""Why an automation cannot be turned on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ensue.catalog.declarations import Action, Catalog, resolve
from ensue.catalog.fields import Field
from ensue.core.errors import WrongState
from ensue.core.tables import Connection
from ensue.definition.plan import ActionStep, BulkItem, Call, Plan, Step, Trigger
from ensue.engine.context import Readiness
from ensue.engine.registry import compile_version
from ensue.engine.services import Services
from ensue.store.tables import Automation, Version
from ensue.store.transaction import Transaction


def check(tx: Transaction, services: Services, workspace_id: int, plan: Plan) -> None:
    """Refuse with every reason, those in the automations that it calls included."""
    plans, reasons, steps = {plan.name: plan}, list[str](), list[tuple[str, Step, dict[str, Any]]]()
    unchecked, uncallable = [plan], defaultdict[str, list[str]](list)
    while unchecked:
        current = unchecked.pop()
        for step in current.steps.values():
            where = f"step '{step.key}'" + ("" if current is plan else f" of '{current.name}'")
            constants = {field.name: template.render({}, 0) for field, template in step.inputs if template.is_constant}
            steps.append((where, step, constants))
            called = [step.on_error.subroutine, constants.get("automation") if isinstance(step, Call) else None]
            for name in (name for name in called if name and name not in plans):
                if (other := _active_plan(tx, services.catalog, workspace_id, name)) is None:
                    uncallable[where].append(f"there is no active automation named '{name}' to call")
                else:
                    unchecked.append(plans.setdefault(name, other))
    actions = [step.action for _, step, _ in steps if isinstance(step, ActionStep)]
    for where, step, constants in steps:
        against = *_against(tx, services, workspace_id, step, constants, actions), *uncallable[where]
        reasons += (f"{where}: {reason}" for reason in against)
    if reasons:
        raise WrongState("\n".join([f"'{plan.name}' cannot be on:", *reasons]))


def _against(
    tx: Transaction, services: Services, workspace_id: int, step: Step, constants: dict[str, Any], actions: list[Action]
) -> Iterator[str]:
    values: list[tuple[Field, Any]] = [
        (field, constants[field.name]) for field, _ in step.inputs if field.name in constants
    ]
    if isinstance(step, Trigger) and step.kind:
        values += [(field, step.settings[field.name]) for field in step.kind.settings]
    for field, value in values:
        if field.required and isinstance(value, str) and field.type != "any" and not value.strip():
            yield f"the required setting '{field.name}' has no value"
        elif field.connection and value is not None:
            connection = tx.get(Connection, workspace_id, value) if value.isprintable() else None
            if connection is None or connection.kind != field.connection:
                yield f"there is no {field.connection} connection named '{value}'"
            elif connection.broken:
                yield f"the connection '{value}' is broken: {connection.broken}"
    if isinstance(step, ActionStep) and step.action.ready and not isinstance(step, BulkItem):
        varying = {field.name: template for field, template in step.inputs if not template.is_constant}
        yield from resolve(step.action.ready)(Readiness(tx, services, workspace_id, constants, varying, actions))


def _active_plan(tx: Transaction, catalog: Catalog, workspace_id: int, name: str) -> Plan | None:
    for automation in tx.fetch(Automation, [(workspace_id, name)], by=("workspace_id", "name")):
        version = automation.status == "active" and tx.get(Version, workspace_id, automation.id, automation.version)
        return compile_version(version, catalog) if version else None
    return None
