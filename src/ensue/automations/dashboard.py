"""Each automation with how it has fared lately. A row costs the same however many runs are stored."""

from typing import Any

from msgspec import Struct
from sqlalchemy import func

from ensue.automations import lifecycle, newest_runs
from ensue.automations.listing import AutomationView
from ensue.core.access import Actor
from ensue.engine.history import decode_run
from ensue.engine.timers import schedule_timers
from ensue.engine.usage import month_of
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.machine.state import RUN_STATUSES
from ensue.store.paging import Page, Paging, page
from ensue.store.tables import Automation, RunRow, Timer, Usage
from ensue.store.transaction import Transaction

_OUTCOMES_SHOWN = 20


class AutomationSummary(Struct):
    automation: AutomationView
    description: str | None
    triggers: list[dict[str, Any]]  # the steps, from the active version or else the latest
    draft: int | None  # the latest version, if it was never activated
    next_at: str | None  # when a schedule next starts it
    outcomes: list[str]  # the statuses of the latest 20 runs, oldest first, less any test runs
    last_run_at: str | None
    tasks: int  # this month (UTC)


def summaries(tx: Transaction, actor: Actor, paging: Paging, search: str, archived: bool) -> Page[AutomationSummary]:
    column = Automation.table.c
    wanted = [column.status == "archived" if archived else column.status != "archived"]
    wanted += [func.lower(column.name).contains(word, autoescape=True) for word in search.lower().split()]
    rows = page(tx, Automation, ("name",), paging, *wanted, ascending=True, workspace_id=actor.workspace_id)
    return rows.map(lambda row: _summary(tx, row))


def summary(tx: Transaction, actor: Actor, name: str) -> AutomationSummary:
    return _summary(tx, lifecycle.find(tx, actor, name))


def _summary(tx: Transaction, row: Automation) -> AutomationSummary:
    latest = lifecycle.find_version(tx, row, None)
    shown = latest if row.version in (None, latest.number) else lifecycle.find_version(tx, row, row.version)
    document = loads_stored(shown.document)
    ids = newest_runs.ids(tx, row.workspace_id, row.id, RUN_STATUSES, _OUTCOMES_SHOWN)
    newest = sorted(tx.fetch(RunRow, [(row.workspace_id, each) for each in ids]), key=lambda run: run.id, reverse=True)
    runs = [run for run in newest if not decode_run(run.state).test]
    next_at = min((timer.due_at for timer in tx.select(Timer, schedule_timers(row))), default=None)
    return AutomationSummary(
        AutomationView.of(row),
        document.get("description"),
        [step for step in document.get("steps") or () if step.get("type") == "trigger"],
        latest.number if latest.status == "draft" else None,
        None if next_at is None else format_instant(next_at),
        [run.status for run in reversed(runs)],
        format_instant(runs[0].started_at) if runs else None,
        sum(shard.tasks for shard in tx.fetch(Usage, [(row.workspace_id, month_of(tx.now), row.id)])),
    )
