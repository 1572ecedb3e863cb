"""Setting, removing and listing brakes."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, exists, func, select

from ensue.automations import lifecycle, listing
from ensue.automations.alerts import resolve_alert
from ensue.automations.brakes.tables import Brake, Counted
from ensue.automations.kinds import KIND_BY_TAG
from ensue.catalog.fields import Field, describe, problems
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.language.durations import DAY_MS, parse_duration
from ensue.store.paging import Page, Paging, page
from ensue.store.tables import Due
from ensue.store.transaction import Transaction

ALERT = "brake_engaged"
HOLD_PREFIX = "brake "
_DEFAULTS = {"cancellations": 20, "charges": 200}  # in an hour
_LONGEST_PERIOD_MS = 31 * DAY_MS
_SWEEP_CHUNK = 500


def _length(per: str) -> int:
    return parse_duration(per).after(0, "UTC")


def _check_period(per: str) -> None:
    if not 0 < _length(per) <= _LONGEST_PERIOD_MS:
        raise ValueError("it must be longer than zero, and at most 31 days")


FIELDS = (
    Field("kind", choices=tuple(KIND_BY_TAG.values()), required=True),
    Field("limit", "integer", "How many may go without asking.", required=True, minimum=0, maximum=100_000),
    Field("per", description="In any stretch of this length.", default="1 hour", check=_check_period),
    Field("automation", description="Count only this automation's."),
)


class BrakeView(Struct):
    kind: str
    automation: str | None
    limit: int | None
    per: str
    used: int
    held: int
    engaged: bool


def in_force(tx: Transaction, workspace_id: int) -> list[Brake]:
    """An automation's come before the workspace's."""
    found = {(kind, ""): Brake(workspace_id, kind, "", most, "1 hour") for kind, most in _DEFAULTS.items()}
    found |= {(row.kind, row.automation_id): row for row in tx.fetch(Brake, [(workspace_id,)])}
    limiting = (row for row in found.values() if row.most is not None)
    return sorted(limiting, key=lambda row: (row.kind, not row.automation_id, row.automation_id))


def lock_name(workspace_id: int, kind: str) -> str:
    return f"brake {workspace_id} {kind}"


def hold_prefix(brake: Brake) -> str:
    return f"{HOLD_PREFIX}{brake.kind} {brake.automation_id or '*'} "


def held_under(workspace_id: int, prefix: str) -> tuple[ColumnElement[bool], ...]:
    due = Due.table.c
    return due.workspace_id == workspace_id, due.hold.is_not(None), due.hold > prefix, due.hold < prefix[:-1] + "!"


def is_engaged(tx: Transaction, brake: Brake) -> bool:
    return bool(tx.execute(select(exists().where(*held_under(brake.workspace_id, hold_prefix(brake))))).scalar())


def alert_key(brake: Brake) -> str:
    return f"{brake.kind} {brake.automation_id}".strip()


def resolve_alerts(tx: Transaction, workspace_id: int) -> None:
    for brake in in_force(tx, workspace_id):
        if tx.try_lock([lock_name(workspace_id, brake.kind)]) and not is_engaged(tx, brake):
            resolve_alert(tx, workspace_id, ALERT, alert_key(brake))


def used(tx: Transaction, brake: Brake) -> int:
    recent = select(func.count()).select_from(Counted.table).filter_by(workspace_id=brake.workspace_id, kind=brake.kind)
    recent = recent.filter_by(automation_id=brake.automation_id) if brake.automation_id else recent
    return int(tx.execute(recent.where(Counted.table.c.at > tx.now - _length(brake.per))).scalar_one())


def brakes(tx: Transaction, actor: Actor) -> Page[BrakeView]:
    return Page([_view(tx, actor, brake) for brake in in_force(tx, actor.workspace_id)], None)


def save(tx: Transaction, actor: Actor, given: Mapping[str, Any]) -> BrakeView:
    if not isinstance(given, Mapping):
        raise Invalid(f"A brake must be an object, not {describe(given)}.")
    if found := problems(FIELDS, given, closed=True):
        raise Invalid(f"The brake is not valid: {'; '.join(found)}")
    owner = _owner(tx, actor, given.get("automation"))
    brake = Brake(actor.workspace_id, given["kind"], owner, given["limit"], given.get("per") or "1 hour")
    tx.upsert([brake])
    return _view(tx, actor, brake)


def find(tx: Transaction, actor: Actor, kind: str, automation: str | None) -> Brake:
    wanted = kind, _owner(tx, actor, automation)
    for brake in in_force(tx, actor.workspace_id):
        if (brake.kind, brake.automation_id) == wanted:
            return brake
    raise NotFound(f"There is no brake on {kind} for {describe(automation) if automation else 'the whole workspace'}.")


def remove(tx: Transaction, actor: Actor, kind: str, automation: str | None) -> BrakeView:
    tx.lock([lock_name(actor.workspace_id, kind)])
    brake = find(tx, actor, kind, automation)
    if is_engaged(tx, brake):
        raise WrongState(f"This brake is holding {kind}. Release or discard them first.")
    brake.most = None
    tx.upsert([brake])
    return _view(tx, actor, brake)


def scenario_item(tx: Transaction, actor: Actor, services: Services, given: Mapping[str, Any]) -> None:
    save(tx, actor, given)


def sweep(sweep: Sweep) -> str | None:
    tx, order, paging = sweep.tx, ("run_id", "step", "path"), Paging(_SWEEP_CHUNK, sweep.cursor)
    found = page(tx, Counted, order, paging, workspace_id=sweep.workspace_id)
    spent = [row for row in found.data if row.at < tx.now - _LONGEST_PERIOD_MS]
    tx.delete(Counted, [(row.workspace_id, row.run_id, row.step, row.path) for row in spent])
    return found.next


def _owner(tx: Transaction, actor: Actor, automation: str | None) -> str:
    return "" if automation is None else lifecycle.find(tx, actor, automation).id


def _view(tx: Transaction, actor: Actor, brake: Brake) -> BrakeView:
    held = tx.execute(select(func.count()).where(*held_under(brake.workspace_id, hold_prefix(brake)))).scalar_one()
    name = listing.names(tx, actor, {brake.automation_id}).get(brake.automation_id)
    return BrakeView(brake.kind, name, brake.most, brake.per, used(tx, brake), held, held > 0)
