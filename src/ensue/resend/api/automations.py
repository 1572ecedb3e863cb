"""Automations and their runs."""

from functools import partial

from ensue.automations import control, lifecycle
from ensue.core.access import Actor, Permission
from ensue.resend import PREFIX, automations, runs
from ensue.resend.automations import AutomationChanges, NewAutomation, Status
from ensue.resend.wire import Json, Windowed, deleted, ref
from ensue.routing.caller import Caller, Door
from ensue.routing.router import Router
from ensue.store.transaction import Transaction

router = Router("resend", PREFIX)

_RUNS_PER_COMMIT = 100


@router.post("/automations", Permission.MANAGE_AUTOMATIONS, status=201, body=NewAutomation)
async def create_automation(caller: Door) -> Json:
    automation = await caller.write(automations.create, caller.services, await caller.body(NewAutomation))
    return ref("automation", automation.id)


@router.get("/automations", Permission.READ)
async def list_automations(caller: Door, window: Windowed, status: Status | None = None) -> Json:
    return await caller.read(automations.listed, window, status)


@router.get("/automations/{automation}", Permission.READ)
async def get_automation(caller: Door, automation: str) -> Json:
    return await caller.read(automations.detail, automation)


@router.patch("/automations/{automation}", Permission.MANAGE_AUTOMATIONS, body=AutomationChanges)
async def update_automation(caller: Door, automation: str) -> Json:
    changes = await caller.body(AutomationChanges)
    return ref("automation", (await caller.write(automations.update, caller.services, automation, changes)).id)


@router.delete("/automations/{automation}", Permission.MANAGE_AUTOMATIONS)
async def delete_automation(caller: Door, automation: str) -> Json:
    """Stop it, and archive it. Its history stays in the native API."""
    automation_id = await _stop(caller, automation)

    def archive(tx: Transaction, actor: Actor) -> None:
        lifecycle.archive(tx, actor, caller.services, automation_id)

    await caller.write(archive)
    return deleted("automation", automation_id)


@router.post("/automations/{automation}/duplicate", Permission.MANAGE_AUTOMATIONS, status=201)
async def duplicate_automation(caller: Door, automation: str) -> Json:
    return ref("automation", (await caller.write(automations.duplicate, caller.services, automation)).id)


@router.post("/automations/{automation}/stop", Permission.MANAGE_AUTOMATIONS)
async def stop_automation(caller: Door, automation: str) -> Json:
    """Disable it, and cancel its runs that are under way."""
    return ref("automation", await _stop(caller, automation)) | {"status": "disabled"}


@router.get("/automations/{automation}/runs", Permission.READ)
async def list_runs(caller: Door, automation: str, window: Windowed, status: str | None = None) -> Json:
    return await caller.read(runs.listed, automation, window, status)


@router.get("/automations/{automation}/runs/{run_id}", Permission.READ)
async def get_run(caller: Door, automation: str, run_id: str) -> Json:
    return await caller.read(runs.detail, caller.services.catalog, automation, run_id)


@router.post("/automations/{automation}/runs/{run_id}/cancel", Permission.MANAGE_AUTOMATIONS)
async def cancel_run(caller: Door, automation: str, run_id: str) -> Json:
    await caller.read(runs.find, automation, run_id)
    await caller.engine.operate(partial(control.act, actor=caller.actor, verb="halt", run_id=run_id))
    return ref("automation_run", run_id) | {"status": "cancelled"}


async def _stop(caller: Caller, name: str) -> str:
    automation = await caller.write(automations.update, caller.services, name, AutomationChanges(status="disabled"))
    last = ""
    while run_ids := await caller.read(runs.live, automation.id, last, _RUNS_PER_COMMIT):
        await caller.engine.operate(partial(control.act_on_many, actor=caller.actor, verb="halt", run_ids=run_ids))
        last = run_ids[-1]
    return automation.id
