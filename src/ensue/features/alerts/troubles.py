"""Finding failed runs, broken connections and unknown outcomes."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select

from ensue.core import connections
from ensue.engine.history import decode_run
from ensue.store.tables import Automation, RunRow, UnknownOutcome
from ensue.store.transaction import Transaction

RUNS_FAILED = "runs_failed"
CONNECTION_BROKEN, OUTCOME_UNKNOWN, TRIGGER_SILENT = "connection_broken", "outcome_unknown", "trigger_silent"

_LONGEST_REASON = 200
_MOST_UNKNOWN = 5000


class Trouble(NamedTuple):
    text: str
    times: int = 1


class Failures(NamedTuple):
    runs: int
    run_id: str  # the latest
    step: str | None

    def text(self, name: str, total: int) -> str:
        """The error's message may quote a customer's data, so it stays in the run."""
        which = "A run of '{}' failed" if total == 1 else f"{total:,} runs of '{{}}' failed, the latest"
        where = f" at the step '{self.step}'" if self.step else ""
        return f"{which.format(name)}{where}. See: ensue runs {self.run_id}"


def failures(tx: Transaction, workspace_id: int, since: int, until: int) -> dict[str, Failures]:
    """By automation. Not test runs, nor called runs: the caller deals with those, or fails too."""
    run = RunRow.table.c
    ended = run.workspace_id == workspace_id, run.finished_at > since, run.finished_at <= until
    # As an expression, so that the index of ends is used, and not that of every failure ever.
    query = select(run.automation_id, run.id, run.state).where(*ended, run.status + "" == "error", run.caller.is_(None))
    found: dict[str, Failures] = {}
    for automation_id, run_id, state in tx.execute(query.order_by(run.finished_at)):
        if not (header := decode_run(state)).test:
            before = found[automation_id].runs if automation_id in found else 0
            found[automation_id] = Failures(before + 1, run_id, (header.error or {}).get("step"))
    return found


def broken_connections(tx: Transaction, workspace_id: int) -> dict[str, Trouble]:
    return {
        row.name: Trouble(
            f"The connection '{row.name}' is broken, and what needs it is held until it is mended: "
            f"{row.broken[:_LONGEST_REASON].rstrip('.')}."
        )
        for row in connections.every(tx, workspace_id)
        if row.broken
    }


def unknown_outcomes(
    tx: Transaction, workspace_id: int, automations: Mapping[str, Automation]
) -> tuple[dict[str, Trouble], list[UnknownOutcome]]:
    """By automation, those that nobody has looked at. Also the notes that are no longer needed."""
    query = select(UnknownOutcome.table).filter_by(workspace_id=workspace_id).order_by(UnknownOutcome.table.c.rank)
    notes = tx.select(UnknownOutcome, query.limit(_MOST_UNKNOWN))
    rows = tx.fetch(RunRow, {(workspace_id, note.run_id) for note in notes})
    unseen = {row.id: row.automation_id for row in rows if decode_run(row.state).unseen}
    found: dict[str, Trouble] = {}
    for run_id, automation_id in sorted(unseen.items()):
        runs = found[automation_id].times + 1 if automation_id in found else 1
        found[automation_id] = Trouble(
            f"In {'a run' if runs == 1 else f'{runs:,} runs'} of '{automations[automation_id].name}', something may or "
            f"may not have gone out, and is not sent again. Look at it, then: ensue acknowledge {run_id}",
            runs,
        )
    return found, [note for note in notes if note.run_id not in unseen]
