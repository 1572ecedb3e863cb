"""What a replay did to whom."""

from collections.abc import Iterator

from sqlalchemy import func, select

from ensue.core.tables import Record
from ensue.engine.context import Call
from ensue.simulate.backtest.recording import content_mark
from ensue.store.tables import RunRow, StepRow
from ensue.store.transaction import Transaction

Deed = tuple[str, str, str, int, int]  # customer, kind, step, time, and a mark of its content

RUNS, FAILED_RUNS, CALLS, CHANGES = "runs", "failed_runs", "other_calls", "record_changes"
_BY_TAG = {"mail": "emails", "sms": "texts", "charge": "charges", "cancellation": "cancellations"}
KINDS = (RUNS, *_BY_TAG.values(), CALLS, CHANGES, FAILED_RUNS)
# Straight to the driver, since it is asked for each deed.
_HANDLE = "SELECT handle FROM records WHERE workspace_id = ? AND kind = 'contact' AND id = ?"


def of_call(tx: Transaction, run: RunRow, call: Call, inputs: str, main: str) -> Deed | None:
    action = call.services.catalog.carrier(call.action, call.effect)
    if action.is_harmless or call.effect.then:
        return None
    kind = next((kind for tag, kind in _BY_TAG.items() if tag in action.tags), CALLS)
    step = _named(call.automation, call.due.step or "", main)
    customer = _customer(tx, run.workspace_id, run.contact_id, run.account_id) or _addressee(tx, call)
    return customer, kind, step, tx.now, content_mark(inputs)


def of_runs(tx: Transaction, automation_id: str, names: dict[str, str]) -> Iterator[Deed]:
    """The runs, and the steps that changed something within Ensue."""
    runs, steps = RunRow.table.c, StepRow.table.c
    whose = runs.workspace_id, runs.contact_id, runs.account_id
    for *subject, at, status in tx.execute(select(*whose, runs.started_at, runs.status).where(runs.call_depth == 0)):
        customer = _customer(tx, *subject)
        yield customer, RUNS, "", at, 0
        if status == "error":
            yield customer, FAILED_RUNS, "", 0, 0
    local = [a.name for a in tx.catalog.actions.values() if a.kind == "local" and not a.is_harmless and not a.each]
    done = select(*whose, runs.automation_id, steps.key, steps.started_at, func.coalesce(steps.inputs, ""))
    done = done.join_from(
        StepRow.table, RunRow.table, (runs.workspace_id == steps.workspace_id) & (runs.id == steps.run_id)
    )
    for *subject, own_id, key, at, inputs in tx.execute(done.where(steps.type.in_(local), steps.status == "success")):
        step = _named(names[own_id], key, names[automation_id])
        yield _customer(tx, *subject), CHANGES, step, at, content_mark(inputs) if inputs.startswith("{") else 0


def _named(automation: str, step: str, main: str) -> str:
    return step if automation == main else f"{automation}/{step}"


def _customer(tx: Transaction, workspace_id: int, contact_id: str | None, account_id: str | None) -> str:
    """A contact goes by its address, since each replay gives a new one an id of its own."""
    if account_id or not contact_id:
        return account_id or ""
    cursor = tx.connection.connection.cursor()
    cursor.execute(_HANDLE, (workspace_id, contact_id))
    return next((handle for (handle,) in cursor.fetchall() if handle), contact_id)


def _addressee(tx: Transaction, call: Call) -> str:
    """For a run that is about nobody, such as a sweep of invoices."""
    request, about = call.effect.request, call.effect.about
    for kind in ("invoice", "subscription"):
        if (named := request.get(f"{kind}Id")) and (record := tx.get(Record, call.due.workspace_id, kind, named)):
            return record.account_id or ""
    return str(about.get("email") or about.get("phone") or "")
