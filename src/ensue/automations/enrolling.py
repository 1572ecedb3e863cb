"""Manual enrolment: a person starts an automation for one subject."""

from typing import Any

from msgspec import Struct

from ensue.automations import lifecycle, starting
from ensue.catalog.declarations import resolve
from ensue.catalog.fields import problems
from ensue.core import ledger, records, subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid, WrongState
from ensue.core.events import NewEvent, account_named, check_size
from ensue.core.identifiers import identifier
from ensue.definition.plan import Trigger
from ensue.engine import enrolment, intake
from ensue.engine.cycle import Cycle
from ensue.engine.work import Intake
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.state import LIVE, TRIGGER
from ensue.store.scope import of_location
from ensue.store.tables import Automation, Decision, RunRow, Seen, StepRow, StoredEvent
from ensue.store.transaction import Transaction


class Enrolment(Struct, forbid_unknown_fields=True):
    """One of `contact`, `account` and `record`, which is of the kind that the trigger's event is about."""

    contact: str | None = None  # id, email or phone
    account: str | None = None
    record: str | None = None
    trigger: str | None = None  # the first by default
    payload: dict[str, Any] = {}
    id: str | None = None  # give a new one to enrol a subject again, once its run has ended


class Enrolled(Struct):
    run_id: str | None  # null where the earlier run is no longer kept
    is_new: bool


def enrol(cycle: Cycle, actor: Actor, name: str, wanted: Enrolment) -> Enrolled:
    tx, services = cycle.tx, cycle.services
    automation = lifecycle.find(tx, actor, name)
    plan = starting.live_plan(tx, automation)
    trigger = starting.trigger_of(plan, wanted.trigger)
    if trigger is None or trigger.schedule:
        raise WrongState(f"'{automation.name}' is about no subject. To start it by hand, use: ensue run")
    with tx.within(of_location(automation.location_id)):
        event, record_field = _event(tx, actor, trigger, wanted)
    # Not by the subject's customer or account, which can change.
    subject = dumps([automation.id, *((record_field, wanted.record) if record_field else _customer(event))])
    event.id = "enrol:" + services.keyring.digest("enrolment", dumps([subject, wanted.id]))
    event.only, event.cause = (automation.id, trigger.key), actor.name
    tx.lock([f"enrol {subject}"])
    if tx.get(Seen, actor.workspace_id, f"event {event.id}"):
        return Enrolled(_run_started_by(tx, automation, event.id), False)
    if live := _live_run(tx, automation, event, record_field):
        return Enrolled(live, False)
    received, _ = intake.store(tx, services, intake.accept(tx, [Intake([event])]))
    starts = enrolment.enrol(tx, services, received, cycle.driver.tally)
    if not starts:  # refusing undoes the event, so that the subject can be enrolled once it is eligible
        raise WrongState(f"The subject is not eligible: {_why_not(tx, automation, received[0].row)}")
    cycle.driver.start(*starts[0])
    return Enrolled(starts[0][0].id, True)


def _event(tx: Transaction, actor: Actor, trigger: Trigger, wanted: Enrolment) -> tuple[NewEvent, str | None]:
    """Also gives the payload field that names its record, if it has one."""
    if sum(given is not None for given in (wanted.contact, wanted.account, wanted.record)) != 1:
        raise Invalid("Give exactly one of 'contact', 'account' and 'record'.")
    check_size(wanted.payload)
    declared = tx.catalog.events.get(trigger.event_name or "")
    kind = declared.record if declared else None
    if (kind is None) != (wanted.record is None):
        raise Invalid(
            f"This trigger is about one {kind}: give its id as 'record'."
            if kind
            else "This trigger is about no record: give 'contact' or 'account'."
        )
    fields: dict[str, Any]
    if kind and wanted.record is not None:
        fields = ledger.find(tx, actor.workspace_id, kind, wanted.record)
    elif wanted.contact is not None:
        contact = subjects.named_contact(tx, actor.workspace_id, identifier(wanted.contact, "contact"))
        fields = {"id": contact.id, "contactId": contact.id, "accountId": contact.account_id}
    else:
        fields = {
            "accountId": records.find(tx, actor.workspace_id, "account", identifier(wanted.account, "account")).id
        }
    payload, record_field = dict(wanted.payload), declared.payload[0].name if declared and kind else None
    if declared:
        known = {**fields, "accountID": fields["accountId"], "customerId": fields["accountId"]}
        known |= {record_field: fields["id"]} if record_field else {}
        known |= {declared.offset.in_payload: trigger.offset} if declared.offset else {}
        if declared.standing and (objection := resolve(declared.standing)(declared.name, fields)):
            raise WrongState(f"The subject is not eligible: {objection}")
        payload |= {field.name: known[field.name] for field in declared.payload if known.get(field.name) is not None}
        if found := problems(declared.payload, payload):
            raise Invalid(f"The 'payload' needs more: {'; '.join(found)}")
    if account_named(payload) not in (None, fields["accountId"]):
        raise Invalid("The 'payload' names another account than the subject's.")
    event = NewEvent(actor.workspace_id, trigger.event_name or "enrolment", "", payload)
    event.contact_id, event.account_id, event.location_id = map(fields.get, ("contactId", "accountId", "locationId"))
    return event, record_field


def _customer(event: NewEvent) -> tuple[str, str | None]:
    return ("contact_id", event.contact_id) if event.contact_id else ("account_id", event.account_id)


def _live_run(tx: Transaction, automation: Automation, event: NewEvent, record_field: str | None) -> str | None:
    column, customer = _customer(event)
    for run in tx.fetch(RunRow, [(event.workspace_id, customer)], by=("workspace_id", column)):
        if run.automation_id == automation.id and run.status in LIVE:
            started = tx.get(StepRow, run.workspace_id, run.id, *TRIGGER)
            payload = loads_stored(started.inputs or "{}") if started else {}
            if record_field is None or payload.get(record_field) == event.payload[record_field]:
                return run.id
    return None


def _run_started_by(tx: Transaction, automation: Automation, event_id: str) -> str | None:
    events = tx.fetch(StoredEvent, [(automation.workspace_id, event_id)], by=("workspace_id", "id"))
    decisions = tx.fetch(Decision, [(event.workspace_id, event.seq, automation.id) for event in events])
    return decisions[0].run_id if decisions else None


def _why_not(tx: Transaction, automation: Automation, event: StoredEvent) -> str:
    decision = tx.get(Decision, event.workspace_id, event.seq, automation.id)
    detail = loads_stored(decision.detail) if decision else {"reason": "the automation is not for its location"}
    if decision and decision.outcome == "condition_not_met":
        return f"{detail['condition']} is not met, with {dumps(detail.get('values', {}))}."
    return (
        f"it was handled at {detail['handled_at']} (once_per)." if "handled_at" in detail else str(detail.get("reason"))
    )
