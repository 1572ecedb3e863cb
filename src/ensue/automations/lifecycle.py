"""Applying a document, activating a version, the on/off switch, and archiving."""

from msgspec import Struct
from sqlalchemy import select

from ensue.automations import readiness
from ensue.catalog.declarations import resolve
from ensue.core import records
from ensue.core.access import Actor
from ensue.core.errors import Forbidden, NotFound, WrongState
from ensue.core.workspaces import workspace
from ensue.definition.plan import Plan
from ensue.definition.problems import InvalidDocument
from ensue.definition.source import Source
from ensue.engine import deadlines
from ensue.engine.enrolment import release_kept
from ensue.engine.registry import announce_change, compile_version
from ensue.engine.services import Services
from ensue.engine.timers import set_schedules
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.correlation import shapes
from ensue.store.ids import new_id
from ensue.store.scope import of_location
from ensue.store.tables import Automation, EventShape, Version
from ensue.store.transaction import Transaction

_BUILT_IN = ("resend.emails",)  # applied for the whole workspace on first use, so no location may take the name


class Applied(Struct):
    automation: Automation
    version: int
    changed: bool


def find(tx: Transaction, actor: Actor, name: str) -> Automation:
    """The automation with this name or id."""
    found = _named(tx, actor, name) or tx.get(Automation, actor.workspace_id, name)
    if found is None:
        raise NotFound(f"There is no automation '{name}'.{suggest(name, names(tx, actor))}")
    return found


def names(tx: Transaction, actor: Actor) -> list[str]:
    return [row.name for row in tx.fetch(Automation, [(actor.workspace_id,)])]


def find_version(tx: Transaction, automation: Automation, number: int | None) -> Version:
    """With no number, the latest."""
    is_possible = number is not None and 0 < number < 2**31
    found = tx.get(Version, automation.workspace_id, automation.id, number) if is_possible else None
    found = _latest_version(tx, automation) if number is None else found
    if found is None:
        raise NotFound(f"'{automation.name}' has no version {number}.")
    return found


def apply(
    tx: Transaction,
    actor: Actor,
    services: Services,
    source: Source,
    plan: Plan | None,
    *,
    draft: bool = False,
    description: str | None = None,
    based_on: int | None = None,
) -> Applied:
    """Save a compiled document as a version and, unless it is a draft, activate it. The switch is left alone.

    A draft that still lacks required settings has no plan. `based_on` is the latest version that its author has seen,
    or 0 for none.
    """
    announce_change(tx)
    name = source.value["name"]
    automation, location_id = _named(tx, actor, name), source.value.get("location")
    check_location(tx, actor, name, automation, location_id)
    if automation is None:
        automation = Automation(
            actor.workspace_id, new_id("aut"), name, "draft", False, None, "[]", None, 1, tx.now, tx.now
        )
        automation.location_id = location_id
        tx.insert([automation])
    document, latest = dumps(source.value), _latest_version(tx, automation)
    active = find_version(tx, automation, automation.version) if automation.version else None
    if based_on is not None and based_on != (latest.number if latest else 0):
        now = f"is at version {latest.number}" if latest else "has no versions"
        raise WrongState(f"'{name}' {now}, and this change is based on version {based_on}. Read it again first.")
    # Editing a later draft back to what is active must replace that draft.
    undoes_draft = draft and based_on not in (None, automation.version)
    if active and active.document == document and automation.status == "active" and not undoes_draft:
        return Applied(automation, active.number, False)
    if latest and latest.status == "draft" and latest.document == document:
        version, is_new = latest, False
    else:
        which = actor.workspace_id, automation.id, latest.number + 1 if latest else 1
        version, is_new = Version(*which, "draft", document, description, tx.now, actor.label or actor.name), True
        tx.insert([version])
    if plan and not draft:
        _activate(tx, services, automation, version, plan)
    return Applied(automation, version.number, is_new or not draft)


def activate(tx: Transaction, actor: Actor, services: Services, name: str, number: int) -> Automation:
    announce_change(tx)
    automation = find(tx, actor, name)
    version = find_version(tx, automation, number)
    _activate(tx, services, automation, version, compile_version(version, services.catalog))
    return automation


def switch(tx: Transaction, actor: Actor, services: Services, name: str, on: bool) -> Automation:
    """Off stops new enrolment; runs under way go on."""
    announce_change(tx)
    automation = find(tx, actor, name)
    plan = _plan_to_turn_on(tx, services, automation) if on else None
    automation.is_on = on
    _save(tx, services, automation, plan)
    return automation


def revert(tx: Transaction, actor: Actor, services: Services, name: str, number: int) -> Applied:
    """Make a new active version with an earlier one's document, so that the history shows the step back."""
    version = find_version(tx, find(tx, actor, name), number)
    source, plan = Source.of(loads_stored(version.document)), compile_version(version, services.catalog)
    return apply(tx, actor, services, source, plan, description=f"Revert to version {number}")


def check_location(
    tx: Transaction, actor: Actor, name: str, automation: Automation | None, location_id: str | None
) -> None:
    if tx.scope is not None and location_id not in tx.scope:
        raise Forbidden(f"The document's 'location' must be among yours: {', '.join(sorted(tx.scope))}.")
    if location_id is not None:
        records.find(tx, actor.workspace_id, "location", location_id)
    key = actor.workspace_id, name
    is_hidden = tx.hides(Automation, [key], ("workspace_id", "name")) or tx.hides(Automation, [key])
    if is_hidden or (location_id and name in _BUILT_IN):
        raise WrongState(f"The name '{name}' is taken elsewhere in the workspace. Choose another.")
    if automation and automation.location_id != location_id:  # its versions and its runs would go along
        owner = f"the location '{automation.location_id}'" if automation.location_id else "the whole workspace"
        raise WrongState(f"'{name}' belongs to {owner}, and cannot move. Apply it under another name.")


def _plan_to_turn_on(tx: Transaction, services: Services, automation: Automation) -> Plan:
    name = automation.name
    try:
        plan = compile_version(find_version(tx, automation, automation.version), services.catalog)
    except InvalidDocument as invalid:
        raise WrongState(f"'{name}' cannot be on:\n{invalid}") from invalid
    if automation.status != "active":
        raise WrongState(f"'{name}' cannot be on: it has no active version. Apply it, or activate a version.")
    limit = workspace(tx, automation.workspace_id).automation_limit
    if limit is not None and plan.triggers and not automation.is_on:
        with tx.within(None):
            others = [row for row in tx.fetch(Automation, [(automation.workspace_id,)]) if row.is_on]
        if (
            sum(bool(compile_version(find_version(tx, row, row.version), services.catalog).triggers) for row in others)
            >= limit
        ):
            raise WrongState(
                f"'{name}' cannot be on: the workspace has reached its limit of {limit} active automations."
            )
    return plan


def archive(tx: Transaction, actor: Actor, services: Services, name: str) -> Automation:
    """Put an automation away. Its history stays, runs under way go on, and applying it again brings it back, off."""
    announce_change(tx)
    automation = find(tx, actor, name)
    automation.status, automation.is_on = "archived", False
    _save(tx, services, automation, None)
    return automation


def _activate(tx: Transaction, services: Services, automation: Automation, version: Version, plan: Plan) -> None:
    ours = Version.table.update().filter_by(workspace_id=automation.workspace_id, automation_id=automation.id)
    tx.execute(ours.filter_by(status="active").values(status="inactive"))
    tx.execute(ours.filter_by(number=version.number).values(status="active"))
    tx.insert_new([EventShape(automation.workspace_id, name, dumps(fields)) for name, fields in shapes(plan)])
    automation.status, automation.version, automation.max_runs = "active", version.number, plan.max_runs
    automation.event_names = dumps(sorted({trigger.event_name for trigger in plan.triggers if trigger.event_name}))
    _save(tx, services, automation, plan)


def _save(tx: Transaction, services: Services, automation: Automation, plan: Plan | None) -> None:
    automation.updated_at = tx.now
    tx.upsert([automation])
    if plan and automation.is_on:
        with tx.within(of_location(automation.location_id)):
            readiness.check(tx, services, automation.workspace_id, plan)
        if any(trigger.kind and trigger.kind.keeps for trigger in plan.triggers):
            release_kept(tx, automation.workspace_id, automation.id, tx.now)
    set_schedules(tx, automation, plan)
    live = plan.triggers if plan and automation.is_on else ()
    for trigger in live:
        if trigger.event_name and trigger.offset is not None:
            deadlines.want(tx, automation.workspace_id, trigger.event_name, trigger.offset)
    for kind in services.catalog.triggers.values():
        if kind.arm:
            resolve(kind.arm)(tx, automation, [trigger for trigger in live if trigger.kind is kind])


def _named(tx: Transaction, actor: Actor, name: str) -> Automation | None:
    return next(iter(tx.fetch(Automation, [(actor.workspace_id, name)], by=("workspace_id", "name"))), None)


def _latest_version(tx: Transaction, automation: Automation) -> Version | None:
    ours = select(Version.table).filter_by(workspace_id=automation.workspace_id, automation_id=automation.id)
    return next(iter(tx.select(Version, ours.order_by(Version.table.c.number.desc()).limit(1))), None)
