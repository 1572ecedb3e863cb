"""Reading, starting and stepping in on runs."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct

from ensue.api.events import Filtered
from ensue.automations import answers, control, decisions, enrolling, restarts, runs, starting
from ensue.automations.control import Refusal, Verb
from ensue.automations.decisions import EventView
from ensue.automations.enrolling import Enrolled, Enrolment
from ensue.automations.filters import Filters
from ensue.automations.runs import RunDetail, RunView, StepTally, StepView
from ensue.automations.starting import RunNow, TestRun
from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.core.events import NewEvent
from ensue.core.identifiers import identifier
from ensue.engine import auditing
from ensue.machine.state import Need, Place, RunStatus, StepStatus, Trial
from ensue.routing.caller import Caller, Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page, Paging

router = Router("runs")

_RUNS_PER_COMMIT = 100
_REFUSALS_SHOWN = 100


class Bulk(Struct, forbid_unknown_fields=True):
    action: Verb
    ids: list[str] | None = None
    status: RunStatus | None = None
    needs: Need | None = None
    automation: str | None = None
    contact: str | None = None
    account: str | None = None


class BulkResult(Struct):
    done: int
    refused: int
    refusals: list[Refusal]


class AtStep(Struct, forbid_unknown_fields=True):
    step: str
    iteration: Annotated[str, Meta(pattern=r"^[0-9.]*$")] = ""

    @property
    def place(self) -> Place:
        return identifier(self.step, "step"), self.iteration


class Answer(AtStep, forbid_unknown_fields=True):
    values: dict[str, Any] = {}


class Restart(AtStep, forbid_unknown_fields=True):
    test: bool = False


@router.get("/runs", Permission.READ, by_location=True)
async def list_runs(
    caller: Door, paging: Paged, filters: Filtered, status: RunStatus | None = None, needs: Need | None = None
) -> Page[RunView]:
    """`needs` keeps to the failures, or the unknown outcomes, that no person has dealt with."""
    return await caller.read(runs.runs, paging, filters, status, needs)


@router.get("/runs/{run_id}", Permission.READ, by_location=True)
async def get_run(caller: Door, run_id: str) -> RunDetail:
    """A run with its first 500 steps. `steps_next` is the cursor for the rest."""
    return await caller.read(runs.detail, caller.services.catalog, run_id)


@router.get("/runs/{run_id}/steps", Permission.READ, by_location=True)
async def list_steps(
    caller: Door, run_id: str, paging: Paged, key: str | None = None, status: StepStatus | None = None
) -> Page[StepView]:
    return await caller.read(runs.steps, caller.services.catalog, run_id, paging, key, status)


@router.get("/runs/{run_id}/path", Permission.READ, by_location=True)
async def get_run_path(caller: Door, run_id: str) -> Page[StepTally]:
    """Each step that the run has reached, with how often it ended each way."""
    return await caller.read(runs.path, run_id)


@router.post("/runs/bulk", Permission.MANAGE_AUTOMATIONS, body=Bulk, by_location=True)
async def act_on_runs(caller: Door) -> BulkResult:
    """Act on the runs with these `ids`, or on all that match the filters. It commits a few at a time."""
    wanted, result = await caller.body(Bulk), BulkResult(0, 0, [])
    auditing.note(action=wanted.action, status=wanted.status, automation=wanted.automation)
    auditing.note(contact=wanted.contact, account=wanted.account, needs=wanted.needs)
    async for run_ids in _chosen(caller, wanted):
        act = partial(control.act_on_many, actor=caller.actor, verb=wanted.action, run_ids=run_ids)
        refusals = await caller.engine.operate(act)
        result.done += len(run_ids) - len(refusals)
        result.refused += len(refusals)
        result.refusals += refusals[: _REFUSALS_SHOWN - len(result.refusals)]
    return result


async def _chosen(caller: Caller, wanted: Bulk) -> AsyncIterator[list[str]]:
    names = {name: getattr(wanted, name) for name in ("automation", "contact", "account")}
    if (wanted.ids is None) == (not any((wanted.status, wanted.needs, *names.values()))):
        raise Invalid("Give either 'ids', or at least one of 'status', 'needs', 'automation', 'contact' and 'account'.")
    if wanted.ids is not None:
        run_ids = [identifier(run_id, "ids") for run_id in dict.fromkeys(wanted.ids)]
        for start in range(0, len(run_ids), _RUNS_PER_COMMIT):
            yield run_ids[start : start + _RUNS_PER_COMMIT]
        return
    filters, paging = (
        Filters(*(value and identifier(value, name) for name, value in names.items())),
        Paging(_RUNS_PER_COMMIT),
    )
    while True:
        found = await caller.read(runs.runs, paging, filters, wanted.status, wanted.needs)
        yield [run.id for run in found.data]
        if found.next is None:
            return
        paging = Paging(_RUNS_PER_COMMIT, found.next)


@router.post("/runs/{run_id}/answer", Permission.MANAGE_AUTOMATIONS, body=Answer, by_location=True)
async def answer_step(caller: Door, run_id: str) -> RunDetail:
    """Answer a step that waits for an approval (`values` has `approved` and `comment`) or a form."""
    given = await caller.body(Answer)
    await caller.engine.operate(lambda cycle: answers.answer(cycle, caller.actor, run_id, given.place, given.values))
    return await get_run(caller, run_id)


@router.post("/runs/{run_id}/restart", Permission.MANAGE_AUTOMATIONS, status=201, body=Restart, by_location=True)
async def restart_run(caller: Door, run_id: str) -> RunDetail:
    """Start a new run that does this step and all after it again. With `test`, it sends nothing."""
    wanted = await caller.body(Restart)
    test = Trial() if wanted.test else None
    return await get_run(
        caller, await caller.engine.operate(lambda c: restarts.restart(c, caller.actor, run_id, wanted.place, test))
    )


@router.post("/runs/{run_id}/{action}", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def act_on_run(caller: Door, run_id: str, action: Verb) -> RunDetail:
    await caller.engine.operate(lambda cycle: control.act(cycle, caller.actor, action, run_id))
    return await get_run(caller, run_id)


@router.post("/automations/{name}/run", Permission.MANAGE_AUTOMATIONS, status=202, body=RunNow, by_location=True)
async def run_now(caller: Door, name: str) -> EventView:
    """Start an automation that is on. Its trigger's condition and `once_per` apply; the answer has the decision."""
    return await _received(
        caller, await caller.read(starting.run_now_event, caller.services.catalog, name, await caller.body(RunNow))
    )


@router.post("/automations/{name}/enrol", Permission.MANAGE_AUTOMATIONS, body=Enrolment, by_location=True)
async def enrol_subject(caller: Door, name: str) -> Enrolled:
    """Start an automation for one eligible subject. Asking again, or while it has a live run, starts no other."""
    wanted = await caller.body(Enrolment)
    return await caller.engine.operate(lambda cycle: enrolling.enrol(cycle, caller.actor, name, wanted))


@router.post("/events/{event_id:path}/replay", Permission.MANAGE_AUTOMATIONS, status=202, by_location=True)
async def replay_event(caller: Door, event_id: str, automation: str | None = None) -> EventView:
    """Deliver a stored event, such as a webhook's, to one automation again."""
    return await _received(
        caller, await caller.read(starting.replay_event, caller.services.catalog, event_id, automation)
    )


async def _received(caller: Caller, event: NewEvent) -> EventView:
    await caller.engine.receive([event])
    return await caller.read(decisions.event, event.id)


@router.post("/automations/{name}/test", Permission.MANAGE_AUTOMATIONS, status=201, body=TestRun, by_location=True)
async def test_run(caller: Door, name: str) -> RunDetail:
    """Run any version on sample data, without waiting. Unless `real` is set, nothing is sent or changed."""
    wanted = await caller.body(TestRun)
    return await get_run(
        caller, await caller.engine.operate(lambda c: starting.test_run(c, caller.actor, name, wanted))
    )
