"""Runs."""

from ensue.api.events import Filtered
from ensue.automations import control, runs
from ensue.automations.runs import RunDetail, RunView, StepView
from ensue.core.access import Permission
from ensue.machine.state import RunStatus
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("runs")


@router.get("/runs", Permission.READ)
async def list_runs(caller: Door, paging: Paged, filters: Filtered, status: RunStatus | None = None) -> Page[RunView]:
    return await caller.read(runs.runs, paging, filters, status)


@router.get("/runs/{run_id}", Permission.READ)
async def get_run(caller: Door, run_id: str) -> RunDetail:
    """A run with its first 500 steps. `steps_next` is the cursor for the rest."""
    return await caller.read(runs.detail, caller.services.catalog, run_id)


@router.get("/runs/{run_id}/steps", Permission.READ)
async def list_steps(caller: Door, run_id: str, paging: Paged) -> Page[StepView]:
    return await caller.read(runs.steps, caller.services.catalog, run_id, paging)


@router.post("/runs/{run_id}/halt", Permission.MANAGE_AUTOMATIONS)
async def halt_run(caller: Door, run_id: str) -> RunDetail:
    await caller.engine.operate(lambda cycle: control.halt(cycle, caller.actor, run_id))
    return await caller.read(runs.detail, caller.services.catalog, run_id)
