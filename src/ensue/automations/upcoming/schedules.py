"""Schedules that will start runs. There is no run to walk yet, so their effects are only named."""

from msgspec import Struct
from sqlalchemy import select

from ensue.automations.kinds import Kind, kind_of
from ensue.automations.upcoming.sight import Sight
from ensue.definition.plan import ActionStep, Call
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.tables import Automation, Timer
from ensue.store.transaction import Transaction

_MOST_SCHEDULES = 200
_timers = Timer.table.c


class Scheduled(Struct):
    automation: str
    at: str  # its next occurrence
    steps: dict[str, str]  # by key: the kind of effect that it may cause, or "call"


def coming(tx: Transaction, sight: Sight, automation_id: str | None, kind: Kind | None, until: int) -> list[Scheduled]:
    ours = _timers.workspace_id == sight.workspace_id, _timers.key > "schedule ", _timers.key < "schedule!"
    found: list[Scheduled] = []
    for timer in sorted(tx.select(Timer, select(Timer.table).where(*ours)), key=lambda timer: timer.due_at):
        if timer.due_at > until or len(found) == _MOST_SCHEDULES:
            break
        row = tx.get(Automation, sight.workspace_id, loads_stored(timer.data)[0])
        if row is None or row.version is None or automation_id not in (None, row.id):
            continue
        steps = {}
        for step in sight.services.registry.plan(tx, row.workspace_id, row.id, row.version).steps.values():
            if isinstance(step, Call):
                steps[step.key] = "call"
            elif isinstance(step, ActionStep) and (caused := kind_of(step.action)) and kind in (None, caused):
                steps[step.key] = caused
        if steps:
            found.append(Scheduled(row.name, format_instant(timer.due_at), steps))
    return found
