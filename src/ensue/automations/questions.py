"""The approvals and forms that wait for an answer."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, exists, text

from ensue.automations import listing
from ensue.core.access import Actor
from ensue.engine.history import decode_run
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.tables import ASKING, RunRow, StepRow
from ensue.store.transaction import Transaction


class OpenQuestion(Struct):
    run_id: str
    step: str
    iteration: str
    automation: str
    contact_id: str | None
    account_id: str | None
    asked_at: str
    kind: Literal["approval", "form"]
    title: str | None  # None where the run's data is not shown
    description: str | None
    fields: list[dict[str, Any]]


def waiting(tx: Transaction, actor: Actor, paging: Paging, run_id: str | None = None) -> Page[OpenQuestion]:
    """Those of the oldest runs first."""
    own: dict[str, Any] = {"workspace_id": actor.workspace_id, "run_id": run_id}
    conditions: list[Any] = [text(ASKING), *_in_scope(tx)]  # in the index's own words, so that it is used
    steps = page(tx, StepRow, ("run_id", "key", "path"), paging, *conditions, ascending=True, **own)
    runs = {row.id: row for row in tx.fetch(RunRow, {(actor.workspace_id, step.run_id) for step in steps.data})}
    names = listing.names(tx, actor, {run.automation_id for run in runs.values()})
    withheld = listing.withheld(tx, actor, set(names))

    def view(step: StepRow) -> OpenQuestion:
        run = runs[step.run_id]
        asked = {} if run.automation_id in withheld else loads_stored(step.inputs or "{}")
        words = {} if decode_run(run.state).private else asked
        return OpenQuestion(
            run.id,
            step.key,
            step.path,
            names[run.automation_id],
            run.contact_id,
            run.account_id,
            format_instant(step.started_at),
            "approval" if step.type == "wait_for_approval" else "form",
            words.get("title"),
            words.get("description"),
            asked.get("fields", []),
        )

    return steps.map(view)


def _in_scope(tx: Transaction) -> list[ColumnElement[bool]]:
    """A step has no location of its own."""
    run, step = RunRow.table.c, StepRow.table.c
    its_run = run.workspace_id == step.workspace_id, run.id == step.run_id
    return [] if tx.scope is None else [exists().where(*its_run, run.location_id.in_(sorted(tx.scope)))]
