"""Where an automation's runs wait, and how its steps have fared lately.

Every read is a bounded one on an index that the engine keeps anyway. A counter or an index for this would be paid for
by each run.
"""

from collections import Counter
from functools import partial

from msgspec import Struct
from sqlalchemy import bindparam, select

from ensue.automations import lifecycle, newest_runs
from ensue.core.access import Actor
from ensue.engine.history import decode_run, decode_strand, strands_under
from ensue.machine.state import LIVE, RunStatus
from ensue.store.tables import RunRow, StepRow, StrandRow
from ensue.store.transaction import Transaction

RUNS_READ = 10_000
_BRANCHED_RUNS_READ = 500  # each takes a query of its own
_ROWS_PER_RUN = 500
_RECENT = 100  # of ended runs, and as many live ones

_ENDED: tuple[RunStatus, ...] = ("success", "error", "halted")
_steps = StepRow.table.c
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
    newest = partial(newest_runs.ids, tx, actor.workspace_id, automation.id)
    live = newest(LIVE, RUNS_READ + 1)
    waiting, is_partial = _waiting(tx, actor.workspace_id, live[:RUNS_READ])
    recent, fared = _fared(tx, actor.workspace_id, newest(_ENDED, _RECENT) + live[:_RECENT])
    keys = sorted({*waiting, *(key for key, _ in fared)})
    steps = {key: StepCount(waiting[key], fared[key, "success"], fared[key, "error"]) for key in keys}
    return StepCounts(min(len(live), RUNS_READ), is_partial or len(live) > RUNS_READ, recent, steps)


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
