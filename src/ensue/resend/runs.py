"""Runs, with Resend's statuses and the step keys that were sent."""

from graphlib import TopologicalSorter

from sqlalchemy import and_, select, text

from ensue.automations import runs
from ensue.automations.runs import StepView
from ensue.catalog.declarations import Catalog
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.engine.history import decode_run
from ensue.language.errors import suggest
from ensue.language.instants import parse_instant
from ensue.machine.state import LIVE
from ensue.resend import automations
from ensue.resend.translation import Graph, Step, native_keys
from ensue.resend.wire import Json, Window, ref, time
from ensue.store.paging import AnyOf, each_of, first_rows
from ensue.store.tables import SKIPPED_AS_REPEAT, RunRow
from ensue.store.transaction import Transaction

_NATIVE_STATUSES: dict[str, tuple[str, ...]] = {
    "running": LIVE,
    "completed": ("success",),
    "failed": ("error",),
    "cancelled": ("halted",),
    "skipped": ("missed", "success", "halted"),
}
_SKIP_REASONS = {("success", "skip_repeats"): "skip_repeats", ("halted", "the contact was deleted"): "contact_deleted"}
_STEP_STATUSES = {"success": "completed", "error": "failed", "outcome_unknown": "failed", "cancelled": "skipped"}


def find(tx: Transaction, actor: Actor, automation: str, run_id: str) -> RunRow:
    automation_id, row = automations.find(tx, actor, automation).id, runs.find(tx, actor, run_id)
    if row.automation_id != automation_id:
        raise NotFound(f"The automation '{automation}' has no run '{run_id}'.")
    return row


def listed(tx: Transaction, actor: Actor, automation: str, window: Window, status: str | None) -> Json:
    wanted = [name.strip() for name in status.split(",")] if status else list(_NATIVE_STATUSES)
    for name in wanted:
        if name not in _NATIVE_STATUSES:
            raise Invalid(f"A run has no status '{name[:100]}'.{suggest(name[:100], _NATIVE_STATUSES)}")
    rows = window.rows(
        tx,
        RunRow,
        any_of=_ranges(wanted),
        keep=lambda row: _summary(row)["status"] in wanted,
        workspace_id=actor.workspace_id,
        automation_id=automations.find(tx, actor, automation).id,
    )
    return window.answer(rows, _summary)


def _ranges(wanted: list[str]) -> AnyOf:
    statuses = {native for name in wanted for native in _NATIVE_STATUSES[name]}
    if "completed" in wanted or "success" not in statuses:
        return each_of(RunRow, "status", statuses)
    skips = and_(RunRow.table.c.status == "success", text(SKIPPED_AS_REPEAT))  # the index's own words, so it is used
    return [*each_of(RunRow, "status", statuses - {"success"}), skips]


def live(tx: Transaction, actor: Actor, automation_id: str, after: str, limit: int) -> list[str]:
    ours = select(RunRow.table).filter_by(workspace_id=actor.workspace_id, automation_id=automation_id)
    later, statuses = ours.where(RunRow.table.c.id > after), each_of(RunRow, "status", LIVE)
    return [row.id for row in first_rows(tx, RunRow, later, ("id",), limit, ascending=True, any_of=statuses)]


def detail(tx: Transaction, actor: Actor, catalog: Catalog, automation: str, run_id: str) -> Json:
    row, run = find(tx, actor, automation, run_id), runs.detail(tx, actor, catalog, run_id)
    records, waiting = {step.key: step for step in run.steps}, {wait.step for wait in run.waiting}
    graph = automations.sent_graph(tx, automations.find(tx, actor, automation), row.version)
    steps = _in_graph_order(graph) if graph else [Step(key, record.type) for key, record in records.items()]
    keys = native_keys(graph.steps) if graph else {key: key for key in records}
    shown = [_step(row, step, records.get(keys[step.key]), keys[step.key] in waiting) for step in steps]
    return _summary(row) | {"steps": shown}


def _summary(row: RunRow) -> Json:
    run = decode_run(row.state)
    status = next(name for name, native in _NATIVE_STATUSES.items() if run.status in native)
    why = {"status_reason": run.error["message"]} if run.error and status == "failed" else {}
    if reason := _SKIP_REASONS.get((run.status, run.reason or "")):
        status, why = "skipped", {"status_reason": reason}
    times = {"created_at": row.started_at, "started_at": row.started_at, "completed_at": row.finished_at}
    return ref("automation_run", row.id) | {"status": status, **why, **{name: time(at) for name, at in times.items()}}


def _step(run: RunRow, step: Step, record: StepView | None, is_waiting: bool) -> Json:
    shown = {"key": step.key, "type": step.type, "created_at": time(run.started_at)}
    if record is None:
        status = "pending" if run.status in LIVE else "skipped"
        return shown | {"status": status, **dict.fromkeys(("started_at", "completed_at", "output", "error"))}
    output, error = record.outputs, None
    if record.status == "outcome_unknown":
        error = {"message": "It is not known whether this was sent. It is not sent again."}
    elif record.status == "error":
        output, error = None, output and output.get("error")
    return shown | {
        "status": "waiting" if is_waiting else _STEP_STATUSES.get(record.status, record.status),
        "started_at": time(parse_instant(record.started_at)),
        "completed_at": record.finished_at and time(parse_instant(record.finished_at)),
        "output": output,
        "error": error,
    }


def _in_graph_order(graph: Graph) -> list[Step]:
    steps = {step.key: step for step in graph.steps}
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(steps, ()))
    for connection in graph.connections:
        order.add(connection.to, connection.source)
    return [steps[key] for key in order.static_order()]
