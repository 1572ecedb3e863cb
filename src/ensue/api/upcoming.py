"""What is about to be sent, charged or cancelled."""

from typing import Annotated

from fastapi import Query

from ensue.api.events import Filtered
from ensue.automations.brakes import limits
from ensue.automations.kinds import Kind
from ensue.automations.upcoming import orders, pages
from ensue.automations.upcoming.orders import MOST_DAYS, Ordered, Verb
from ensue.automations.upcoming.pages import Upcoming
from ensue.core.access import Permission
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router

router = Router("upcoming")


@router.get("/upcoming", Permission.READ, by_location=True)
async def list_upcoming(
    caller: Door,
    paging: Paged,
    filters: Filtered,
    kind: Kind | None = None,
    days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = 7,
) -> Upcoming:
    """Emails, texts, charges and cancellations, in order of time. A page may be short and still have a `next`."""
    return await caller.read(pages.upcoming, caller.services, paging, filters, kind, days)


@router.post("/upcoming/{entry_id}/{action}", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def act_on_upcoming(caller: Door, entry_id: str, action: Verb) -> Ordered:
    """Hold, release, skip or send one effect now, even before its run has reached it."""
    ordered = await caller.engine.operate(lambda cycle: orders.give(cycle, caller.actor, action, entry_id))
    await caller.engine.write(lambda tx: limits.resolve_alerts(tx, caller.actor.workspace_id))
    return ordered
