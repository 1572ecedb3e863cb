"""A customer's timeline."""

from ensue.automations.why.timeline import Timeline, timeline
from ensue.core.access import Permission
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router

router = Router("why")


@router.get("/why", Permission.READ, by_location=True)
async def explain_customer(caller: Door, paging: Paged, customer: str, automation: str | None = None) -> Timeline:
    """Every decision about a contact (id, email or phone) or an account (id), in plain words, newest first.

    `limit` counts events, runs and messages, each of which comes with all its entries.
    """
    return await caller.read(timeline, customer, automation, paging)
