"""Figures about automations."""

from typing import Annotated

from fastapi import Query

from ensue.automations import dashboard, step_counts
from ensue.automations.dashboard import AutomationSummary
from ensue.automations.step_counts import StepCounts
from ensue.core.access import Permission
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("automations")

Search = Annotated[str, Query(max_length=200, description="Words that the name must hold.")]


@router.get("/dashboard", Permission.READ, by_location=True)
async def list_summaries(
    caller: Door, paging: Paged, search: Search = "", archived: bool = False
) -> Page[AutomationSummary]:
    """Each automation with its triggers, its latest runs' outcomes and this month's tasks."""
    return await caller.read(dashboard.summaries, paging, search, archived)


@router.get("/automations/{name}/summary", Permission.READ, by_location=True)
async def get_summary(caller: Door, name: str) -> AutomationSummary:
    return await caller.read(dashboard.summary, name)


@router.get("/automations/{name}/step-counts", Permission.READ, by_location=True)
async def get_step_counts(caller: Door, name: str) -> StepCounts:
    """Runs at each step now, up to 10,000, and how up to 200 recent runs fared there. Versions count together."""
    return await caller.read(step_counts.count, name)
