"""`store_data: false`: a run has its data while it is live, and none of it afterwards."""

from typing import TYPE_CHECKING

from ensue.definition.plan import Plan
from ensue.engine import errands
from ensue.machine.state import Run
from ensue.store.tables import RunRow, StepRow
from ensue.store.transaction import Transaction

if TYPE_CHECKING:
    from ensue.engine.cycle import Cycle
    from ensue.engine.engine import Engine

NOT_STORED = "not stored, since the automation has store_data: false"
_ANSWER_KEPT_MS = 60_000


def forget_header(tx: Transaction, row: RunRow, run: Run, plan: Plan) -> None:
    run.error = run.error and {**run.error, "message": NOT_STORED}
    run.reason = run.reason if run.ended == "halted" else None
    is_awaited = any(t.key == run.trigger and t.kind and t.kind.answers for t in plan.triggers)
    if run.output and is_awaited and row.finished_at is None:
        handler, data = f"{__name__}:forget_output", [row.root_id, row.id]
        errands.schedule(tx, row.workspace_id, f"forget {row.id}", tx.now + _ANSWER_KEPT_MS, handler, data)
    else:
        run.output = None


def forget_steps(tx: Transaction, row: RunRow) -> None:
    ours = StepRow.table.update().filter_by(workspace_id=row.workspace_id, run_id=row.id)
    tx.execute(ours.values(inputs=None, outputs=None))


async def forget_output(engine: "Engine", errand: errands.Errand) -> None:
    def forget(cycle: "Cycle") -> None:
        errand.finish(cycle.tx)
        # Storing an ended private run forgets whatever it still has.
        cycle.driver.workset.lock([(errand.workspace_id, run_id) for run_id in errand.data])

    await engine.operate(forget)
