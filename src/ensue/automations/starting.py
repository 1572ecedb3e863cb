"""Runs that a person starts: run now, a replayed event, and test runs."""

from typing import Any

from msgspec import Struct

from ensue.automations import lifecycle
from ensue.catalog.declarations import Catalog
from ensue.catalog.outcomes import Fault
from ensue.core import confinement, subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.events import NewEvent, parse_event
from ensue.core.tables import Record
from ensue.definition.controls import CONTROLS
from ensue.definition.plan import Plan, Trigger
from ensue.engine.calling import checked_inputs
from ensue.engine.cycle import Cycle
from ensue.engine.enrolment import chased, new_run
from ensue.engine.intake import as_sent
from ensue.engine.registry import compile_version
from ensue.language.errors import suggest
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.machine.state import Mark, Run, Trial
from ensue.store.ids import new_id
from ensue.store.scope import of_location
from ensue.store.tables import Automation, Decision, StoredEvent
from ensue.store.transaction import Transaction


class Sample(Struct, forbid_unknown_fields=True):
    payload: dict[str, Any] = {}
    email: str | None = None
    trigger: str | None = None  # the first by default


class RunNow(Sample, forbid_unknown_fields=True):
    id: str | None = None  # the same id again starts nothing


class TestRun(Sample, forbid_unknown_fields=True):
    version: int | None = None  # the latest by default, draft or not
    force: dict[str, str] = {}
    outputs: dict[str, dict[str, Any]] = {}
    real: bool = False


def run_now_event(tx: Transaction, actor: Actor, catalog: Catalog, name: str, wanted: RunNow) -> NewEvent:
    automation = lifecycle.find(tx, actor, name)
    trigger = trigger_of(live_plan(tx, automation), wanted.trigger)
    if trigger is None:
        raise WrongState(f"'{automation.name}' is a subroutine. Call it from an automation, or make a test run of it.")
    event = _event(tx, actor, catalog, trigger, wanted, wanted.id)
    event.only = automation.id, trigger.key
    with tx.within(of_location(automation.location_id)):
        confinement.place_event(tx, event)
    return event


def replay_event(tx: Transaction, actor: Actor, catalog: Catalog, event_id: str, name: str | None) -> NewEvent:
    """A copy of an event, with a new id, for one automation: by default the one that it reached."""
    rows = tx.fetch(StoredEvent, [(actor.workspace_id, event_id)], by=("workspace_id", "id"))
    if not rows:
        raise NotFound(f"There is no event '{event_id}'.")
    event, decided = as_sent(rows[0]), tx.fetch(Decision, [(actor.workspace_id, rows[0].seq)])
    if name is None and len(decided) != 1:
        raise Invalid(f"The event reached {len(decided)} automations, so name the one to replay it to.")
    automation = lifecycle.find(tx, actor, name or decided[0].automation_id)
    plan = live_plan(tx, automation)
    if automation.location_id not in (None, event.location_id):
        raise WrongState(f"'{automation.name}' takes only events of the location '{automation.location_id}'.")
    if not event.payload and any(loads_stored(decision.detail).get("private") for decision in decided):
        raise WrongState("Its payload was not stored (store_data: false), so it cannot be replayed.")
    fitting = [t for t in plan.triggers if t.event_name == event.name or (automation.id, t.key) == event.only]
    if not fitting:
        raise WrongState(f"The active version of '{automation.name}' has no trigger for this event.")
    event.id, event.only, event.keys, event.depth = new_id("evt"), (automation.id, fitting[0].key), [], 0
    return event


def test_run(cycle: Cycle, actor: Actor, name: str, wanted: TestRun) -> str:
    """It leaves no decision and uses up no `once_per` value."""
    automation = lifecycle.find(cycle.tx, actor, name)
    with cycle.tx.within(of_location(automation.location_id)):
        return _test_run(cycle, actor, automation, wanted)


def _test_run(cycle: Cycle, actor: Actor, automation: Automation, wanted: TestRun) -> str:
    tx, services = cycle.tx, cycle.services
    version = lifecycle.find_version(tx, automation, wanted.version)
    plan = services.registry.plan(tx, actor.workspace_id, automation.id, version.number)
    trigger = trigger_of(plan, wanted.trigger)
    event = _event(tx, actor, services.catalog, trigger, wanted, None)
    confinement.place_event(tx, event)
    test = trial(plan, wanted.force, wanted.outputs, wanted.real)
    row = new_run(automation, None, tx.now)
    row.version, row.account_id = version.number, event.account_id
    contact = subjects.find_contact(tx, actor.workspace_id, event.email) if event.email else None
    if contact is None and event.email and wanted.real:
        contact = subjects.upsert_contact(tx, actor, {"email": event.email})
    elif contact is None and event.email:
        test.contact = {"id": "test", "email": event.email, "unsubscribed": False, "properties": {}}
        test.contact |= dict.fromkeys(("first_name", "last_name", "phone"))
    account = tx.get(Record, actor.workspace_id, "account", event.account_id) if event.account_id else None
    row.contact_id = contact.id if contact else None
    places = (record.location_id for record in (account, contact) if record and record.location_id)
    row.location_id = next(places, row.location_id)
    try:
        payload = checked_inputs(plan, event.payload)
    except Fault as fault:
        raise Invalid(fault.message) from fault
    origin = Mark(tx.now, tx.dialect.last_number(tx.connection))
    header = Run(origin, trigger.key if trigger else None, test=test, chases=chased(services, event))
    cycle.driver.start(row, header, payload)
    return row.id


def trial(plan: Plan, force: dict[str, str], outputs: dict[str, dict[str, Any]], real: bool) -> Trial:
    for key in (*force, *outputs):
        if key not in plan.steps:
            raise Invalid(f"There is no step '{key}'.{suggest(key, plan.steps)}")
    for key, branch in force.items():
        step = plan.steps[key]
        arms = CONTROLS[step.type].arms if step.type in CONTROLS else ()
        is_split = step.type == "condition" and getattr(step, "condition", None) is None
        guarded = [path.to for path in step.next if path.to] if any(path.condition for path in step.next) else []
        choices = guarded if is_split or not arms else [arm.name for arm in arms]
        if branch not in choices:
            raise Invalid(f"'{key}' cannot be forced to '{branch}'. Its branches are: {', '.join(choices) or 'none'}.")
    return Trial(real, force, outputs)


def live_plan(tx: Transaction, automation: Automation) -> Plan:
    if not automation.is_on:
        raise WrongState(f"'{automation.name}' is off. Turn it on, or make a test run.")
    return compile_version(lifecycle.find_version(tx, automation, automation.version), tx.catalog)


def trigger_of(plan: Plan, key: str | None) -> Trigger | None:
    triggers = {trigger.key: trigger for trigger in plan.triggers}
    if key is not None and key not in triggers:
        raise Invalid(f"There is no trigger '{key}'.{suggest(key, triggers)}")
    return triggers[key] if key else next(iter(plan.triggers), None)


def _event(
    tx: Transaction, actor: Actor, catalog: Catalog, trigger: Trigger | None, sample: Sample, event_id: str | None
) -> NewEvent:
    payload = {"scheduledAt": format_instant(tx.now)} if trigger and trigger.schedule else {}
    given = {"name": (trigger and trigger.event_name) or "run_now", "id": event_id, "email": sample.email}
    return parse_event(
        {**given, "payload": payload | sample.payload},
        actor.workspace_id,
        catalog,
        is_sample=isinstance(sample, TestRun),
    )
