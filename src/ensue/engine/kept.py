"""Running the deliveries that were kept while an automation was off."""

from typing import TYPE_CHECKING

from sqlalchemy import select

from ensue.engine import enrolment
from ensue.engine.cycle import Cycle
from ensue.engine.errands import Errand
from ensue.engine.intake import Received, as_sent
from ensue.store.tables import Kept, StoredEvent

if TYPE_CHECKING:
    from ensue.engine.engine import Engine

_CHUNK = 200


async def release(engine: "Engine", errand: Errand) -> None:
    def chunk(cycle: Cycle) -> None:
        if errand.hold(cycle.tx):
            has_more = _enrol_next(cycle, errand.workspace_id, errand.data) == _CHUNK
            errand.finish(cycle.tx, cycle.tx.now if has_more else None)

    await engine.operate(chunk)


def _enrol_next(cycle: Cycle, workspace_id: int, automation_id: str) -> int:
    tx, registry = cycle.tx, cycle.services.registry
    automation = registry.by_id(workspace_id, automation_id)
    triggers = registry.plan(tx, workspace_id, automation_id, automation.version or 0).triggers
    keeping = [trigger.key for trigger in triggers if trigger.kind and trigger.kind.keeps]
    if not automation.is_on or not keeping:
        return 0
    ours = select(Kept.table).filter_by(workspace_id=workspace_id, automation_id=automation_id)
    kept = tx.select(Kept, ours.order_by(Kept.table.c.event_seq).limit(_CHUNK).with_for_update())
    tx.delete(Kept, [(workspace_id, automation_id, row.event_seq) for row in kept])
    rows = sorted(tx.fetch(StoredEvent, [(workspace_id, row.event_seq) for row in kept]), key=lambda row: row.seq)
    received = [Received(as_sent(row), row) for row in rows]
    for event, _ in received:
        if event.only and event.only[1] not in keeping:  # the trigger has been renamed since
            event.only = automation_id, keeping[0]
    for start in enrolment.enrol(tx, cycle.services, received, cycle.driver.tally, again=True):
        cycle.driver.start(*start)
    return len(kept)
