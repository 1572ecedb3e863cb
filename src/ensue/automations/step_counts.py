"""Where an automation's runs wait, and how its steps have fared lately.

Every read is a bounded one on an index that the engine keeps anyway. A counter or an index for this would be paid for
by each run.
"""

from collections import Counter
from typing import Any

from msgspec import Struct
from sqlalchemy import Select, bindparam, select

from ensue.automations import lifecycle
from ensue.core.access import Actor
from ensue.engine.history import decode_run, decode_strand, strands_under
from ensue.machine.state import LIVE
from ensue.store.tables import Automation, RunRow, StepRow, StrandRow
from ensue.store.transaction import Transaction

RUNS_READ = 10_000
_BRANCHED_RUNS_READ = 500  # each takes a query of its own
_ROWS_PER_RUN = 500
_RECENT = 100  # of ended runs, and as many live ones

_runs, _steps = RunRow.table.c, StepRow.table.c
_STEPS_OF_RUN = (
    select(_steps.key, _steps.status)
    .where(_steps.workspace_id == bindparam("workspace"), _steps.run_id == bindparam("run"))
    .limit(_ROWS_PER_RUN)
)


class StepCount(Struct):
    waiting: int
    passed: int
    failed: int


class StepCounts(Struct):
    live: int
    capped: bool  # there may be more than `live` and each `waiting` say
    recent: int  # how many runs `passed` and `failed` are counted over
    steps: dict[str, StepCount]


def count(tx: Transaction, actor: Actor, name: str) -> StepCounts:
    automation = lifecycle.find(tx, actor, name)
    latest = tx.execute(_newest(automation, _runs.status).where(_runs.automation_id == automation.id)).all()
    live, capped = {run_id for run_id, status in latest if status in LIVE}, False
    if len(latest) == RUNS_READ:  # an older run may be live too
        for status in LIVE:
            found = tx.execute(_newest(automation, _runs.automation_id).where(_runs.status == status)).all()
            live.update(run_id for run_id, automation_id in found if automation_id == automation.id)
            capped = capped or len(found) == RUNS_READ
    live_ids = sorted(live, reverse=True)[:RUNS_READ]
    waiting, is_partial = _waiting(tx, actor.workspace_id, live_ids)
    ended = [run_id for run_id, status in latest if status not in LIVE and status != "missed"]
    recent, fared = _fared(tx, actor.workspace_id, ended[:_RECENT] + live_ids[:_RECENT])
    keys = sorted({*waiting, *(key for key, _ in fared)})
    steps = {key: StepCount(waiting[key], fared[key, "success"], fared[key, "error"]) for key in keys}
    return StepCounts(len(live_ids), capped or is_partial or len(live) > RUNS_READ, recent, steps)


def _newest(automation: Automation, column: Any) -> Select[str, str]:
    ours = select(_runs.id, column).where(_runs.workspace_id == automation.workspace_id)
    return ours.order_by(_runs.id.desc()).limit(RUNS_READ)


def _waiting(tx: Transaction, workspace_id: int, run_ids: list[str]) -> tuple[Counter[str], bool]:
    """Runs by the step that they are at, and whether some were not followed into their branches."""
    roots = [decode_strand(row.state) for row in tx.fetch(StrandRow, [(workspace_id, each) for each in run_ids])]
    waiting = Counter(root.step for root in roots if root.step)
    branched = [root.id for root in roots if root.waiting == "children"]
    for run_id in branched[:_BRANCHED_RUNS_READ]:
        waiting.update({each.step for each in strands_under(tx, workspace_id, run_id, _RECENT) if each.step})
    return waiting, len(branched) > _BRANCHED_RUNS_READ


def _fared(tx: Transaction, workspace_id: int, run_ids: list[str]) -> tuple[int, Counter[tuple[str, str]]]:
    """How many of these are not test runs, and of those, how many ended each step in each way."""
    counted, fared = 0, Counter[tuple[str, str]]()
    for row in tx.fetch(RunRow, [(workspace_id, each) for each in run_ids]):
        if not (run := decode_run(row.state)).test:
            counted += 1
            steps = tx.execute(_STEPS_OF_RUN, workspace=workspace_id, run=row.id)
            fared.update({(key or run.trigger or "trigger", status) for key, status in steps})
    return counted, fared
