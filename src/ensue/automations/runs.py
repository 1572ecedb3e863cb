"""Reading runs: their steps, each call's request and response, and what they wait for."""

from collections import defaultdict
from typing import Any

from msgspec import Struct
from msgspec.json import decode
from msgspec.structs import astuple, replace
from sqlalchemy import func, select

from ensue.automations import listing
from ensue.automations.filters import Filters
from ensue.automations.why import wording
from ensue.catalog.declarations import Catalog
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.engine.history import SEALED, decode_run, decode_strand, strands_under
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.machine.state import RUN_STATUSES, Departure, Need, RunStatus, StepStatus, Waiting
from ensue.store.paging import Page, Paging, each_of, page
from ensue.store.tables import Attempt, RunRow, StepRow, StrandRow
from ensue.store.transaction import Transaction

STEPS_SHOWN = 500


class RunView(Struct):
    id: str
    automation: str
    version: int
    status: RunStatus
    trigger: str | None
    event_id: str | None
    contact_id: str | None
    account_id: str | None
    cause: str | None
    started_at: str
    finished_at: str | None
    reason: str | None
    error: dict[str, Any] | None
    output: dict[str, Any] | None
    unknown_outcomes: int
    tasks: int
    test: bool
    moved_from: list[int]  # the versions that it was on before
    needs: str | None  # failure or unknown_outcome, until a person has dealt with it


class AttemptView(Struct):
    number: int
    outcome: str
    started_at: str
    finished_at: str
    request: Any = None
    response: Any = None
    error: str | None = None
    reason: str | None = None


class StepView(Struct):
    key: str
    iteration: str
    type: str
    status: str
    started_at: str
    finished_at: str | None
    inputs: Any
    outputs: Any
    attempts: list[AttemptView]
    note: str | None  # what came of it, unless it simply did its work


class StepTally(Struct):
    key: str
    type: str
    counts: dict[str, int]  # by status; in a loop, a step is passed once for each item
    left_by: str | None  # the way on that it took, if it was passed once


class WaitView(Struct):
    step: str | None
    iteration: str
    until: str | None
    reason: str | None
    kind: Waiting | None


class OrderView(Struct):
    step: str
    action: str
    at: str
    by: str


class RunDetail(RunView):
    waiting: list[WaitView]
    steps: list[StepView]
    steps_next: str | None
    orders: list[OrderView]  # what people have said about its upcoming effects


def find(tx: Transaction, actor: Actor, run_id: str) -> RunRow:
    row = tx.get(RunRow, actor.workspace_id, run_id)
    if row is None:
        raise NotFound(f"There is no run '{run_id}'.")
    return row


def runs(
    tx: Transaction, actor: Actor, paging: Paging, filters: Filters, status: RunStatus | None, needs: Need | None = None
) -> Page[RunView]:
    statuses = RUN_STATUSES if filters.is_automation_alone and not (status or needs) else ()
    wanted: dict[str, Any] = filters.columns(tx, actor) | {"status": status, "needs": needs}
    rows = page(tx, RunRow, ("id",), paging, any_of=each_of(RunRow, "status", statuses), **wanted)
    names = listing.names(tx, actor, {row.automation_id for row in rows.data})
    withheld = listing.withheld(tx, actor, set(names))
    return rows.map(lambda row: _view(row, names, row.automation_id in withheld))


def detail(tx: Transaction, actor: Actor, catalog: Catalog, run_id: str, steps_shown: int = STEPS_SHOWN) -> RunDetail:
    row = find(tx, actor, run_id)
    is_withheld = bool(listing.withheld(tx, actor, {row.automation_id}))
    summary = _view(row, listing.names(tx, actor, {row.automation_id}), is_withheld)
    shown = steps(tx, actor, catalog, run_id, Paging(steps_shown))
    waits = [replace(wait, reason=None) if is_withheld else wait for wait in _waits(tx, row)]
    orders = [OrderView(o.target, o.action, format_instant(o.at), o.by) for o in decode_run(row.state).orders]
    return RunDetail(*astuple(summary), waits, shown.data, shown.next, orders)  # type: ignore[call-arg]


def steps(
    tx: Transaction,
    actor: Actor,
    catalog: Catalog,
    run_id: str,
    paging: Paging,
    key: str | None = None,
    status: StepStatus | None = None,
) -> Page[StepView]:
    row = find(tx, actor, run_id)
    run, is_withheld = decode_run(row.state), bool(listing.withheld(tx, actor, {row.automation_id}))
    trigger, is_step = run.trigger or "trigger", StepRow.table.c.type != "variable"
    wanted: dict[str, Any] = {"run_id": run_id, "key": "" if key == trigger else key, "status": status}
    rows = page(tx, StepRow, ("number",), paging, is_step, ascending=True, workspace_id=actor.workspace_id, **wanted)
    attempts = defaultdict(list)
    found = tx.fetch(Attempt, [(actor.workspace_id, run_id, step.key, step.path) for step in rows.data])
    for attempt in sorted(found, key=lambda attempt: attempt.number):
        times = format_instant(attempt.started_at), format_instant(attempt.finished_at)
        view = AttemptView(
            attempt.number, attempt.outcome, *times, **({} if is_withheld else loads_stored(attempt.detail))
        )
        attempts[attempt.key, attempt.path].append(view)

    def step_view(step: StepRow) -> StepView:
        times = format_instant(step.started_at), _time(step.finished_at)
        inputs, outputs = (None if run.private or is_withheld else _shown(text) for text in (step.inputs, step.outputs))
        action = catalog.actions.get(step.type)
        data = action.redact(inputs) if inputs and action and action.redact else inputs, outputs
        note = wording.step(step.type, step.status, *data)
        which = step.key or trigger, step.path, step.type, step.status
        return StepView(*which, *times, *data, attempts[step.key, step.path], note)

    return rows.map(step_view)


def path(tx: Transaction, actor: Actor, run_id: str) -> Page[StepTally]:
    """Each step that the run has reached, in that order."""
    trigger, step = decode_run(find(tx, actor, run_id).state).trigger or "trigger", StepRow.table.c
    groups = step.key, step.type, step.status
    query = (
        select(*groups, func.count(), func.max(step.departure))
        .filter_by(workspace_id=actor.workspace_id, run_id=run_id)
        .group_by(*groups)
    )
    tallies: dict[str, StepTally] = {}
    for key, kind, status, count, left in tx.execute(
        query.where(step.type != "variable").order_by(func.min(step.number))
    ):
        tally = tallies.setdefault(key, StepTally(key or trigger, kind, {}, None))
        tally.left_by = decode(left, type=Departure).by if left and count == 1 and not tally.counts else None
        tally.counts[status] = count
    return Page(list(tallies.values()), None)


def _shown(text: str | None) -> Any:
    return {"concealed": True} if text and text.startswith(SEALED) else loads_stored(text or "null")


def _view(row: RunRow, names: dict[str, str], is_withheld: bool) -> RunView:
    run = decode_run(row.state)
    if is_withheld:
        error = run.error and {"step": run.error.get("step"), "message": "shown only to the whole workspace"}
        run = replace(run, reason=None, error=error, output=None)
    which = row.id, names[row.automation_id], row.version, run.status, run.trigger
    about = row.event_id, row.contact_id, row.account_id, row.cause
    times = format_instant(row.started_at), _time(row.finished_at)
    return RunView(
        *which,
        *about,
        *times,
        run.reason,
        run.error,
        None if run.private else run.output,
        run.unknown,
        run.tasks,
        bool(run.test),
        [move.version for move in run.moves],
        row.needs,
    )


def _waits(tx: Transaction, row: RunRow) -> list[WaitView]:
    root = tx.get(StrandRow, row.workspace_id, row.id)
    strands = [decode_strand(root.state), *strands_under(tx, row.workspace_id, row.id, STEPS_SHOWN)] if root else []
    parked = [strand for strand in strands if strand.waiting not in ("children", "action", "turn")]
    return [WaitView(*strand.place, _time(strand.until), strand.reason, strand.waiting) for strand in parked]


def _time(instant: int | None) -> str | None:
    return None if instant is None else format_instant(instant)
