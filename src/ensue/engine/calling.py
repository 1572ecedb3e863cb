"""One run calling another: starting it, and reporting back."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ensue.catalog.fields import problems
from ensue.catalog.outcomes import Fault
from ensue.definition.plan import MAX_CALL_DEPTH, Plan
from ensue.engine.history import decode_run
from ensue.engine.workset import OpenRun
from ensue.machine.messages import CallRun, Completed, Failed, Replay
from ensue.machine.state import Mark, Run
from ensue.store.ids import new_id
from ensue.store.tables import RunRow, StepRow

if TYPE_CHECKING:
    from ensue.engine.driver import Driver


def call(driver: "Driver", caller: OpenRun, command: CallRun) -> None:
    strand = command.strand
    try:
        run_id = _resume(driver, caller, command) or _start(driver, caller, command)
    except Fault as fault:
        driver.signal(caller, Failed(strand.id, fault.message))
        return
    if not command.wait:
        driver.signal(caller, Completed(strand.id, {"run_id": run_id}))
        return
    strand.called = run_id
    record = caller.state.records.get(strand.place)  # where a retry finds it
    if record and strand.recovering is None:
        record.inputs["run_id"] = run_id
    elif record and record.outputs:
        record.outputs["handler"] = run_id


def report(driver: "Driver", caller: OpenRun, called: OpenRun, mark: Mark) -> None:
    row, ended = called.row, called.state.run
    strand = caller.state.strand(row.caller or "")
    if strand is None or strand.called != row.id:
        return
    caller.state.run.unseen = max(caller.state.run.unseen, ended.unseen)
    if ended.ended == "success":
        driver.signal(caller, Completed(strand.id, {**(ended.output or {}), "run_id": row.id}, mark=mark))
    else:
        name = driver.services.registry.name_of(row.workspace_id, row.automation_id)
        why = f"failed: {ended.error['message']}" if ended.error else f"was halted: {ended.reason}"
        why = f"ended as {ended.ended}" if ended.private and not caller.state.run.private else why
        driver.signal(caller, Failed(strand.id, f"'{name}' ({row.id}) {why}", (ended.error or {}).get("status")))


def _resume(driver: "Driver", caller: OpenRun, command: CallRun) -> str | None:
    """The run that was called before goes on from where it stopped, so that it repeats nothing.

    In a retry that is the same run. In a restart it belongs to the old caller, so a copy goes on.
    """
    tx = driver.tx
    before = tx.get(RunRow, caller.row.workspace_id, command.resume) if command.resume else None
    if before is None:
        return None
    header = decode_run(before.state)
    if header.private:
        raise Fault(f"{before.id} cannot go on, since its data was not stored")
    if before.caller == command.strand.id:
        called = driver.workset.run(before.workspace_id, before.id)
    else:
        row = replace(before, id=new_id("run"), root_id=caller.row.root_id, caller=command.strand.id, state="")
        row.cause, row.started_at, row.finished_at = caller.row.id, tx.now, None
        tx.insert([replace(step, run_id=row.id) for step in tx.fetch(StepRow, [(before.workspace_id, before.id)])])
        test = caller.state.run.test and replace(caller.state.run.test, force={}, outputs={})
        called = driver.workset.create(
            row,
            Run(header.origin, header.trigger, steps=header.steps, test=test, chases=header.chases),
            has_records=True,
        )
    driver.begin(called, Replay())
    return called.row.id


def _start(driver: "Driver", run: OpenRun, command: CallRun) -> str:
    caller, name, registry = run.row, command.automation, driver.services.registry
    automation = registry.by_name(caller.workspace_id, name)
    own = driver.workset.plan(run).location
    if automation and automation.location_id not in ((own,) if own else (None, caller.location_id)):
        automation = None
    if automation is None or automation.status != "active" or automation.version is None:
        raise Fault(f"there is no active automation named '{name}' to call" + (f" at '{own}'" if own else ""))
    if caller.call_depth >= MAX_CALL_DEPTH:
        raise Fault(f"calling '{name}' would pass the limit of {MAX_CALL_DEPTH} calls deep")
    plan, test = registry.plan(driver.tx, caller.workspace_id, automation.id, automation.version), run.state.run.test
    if plan.triggers and not automation.is_on and test is None:
        raise Fault(f"'{name}' is off, so it cannot be called")
    inputs = checked_inputs(plan, command.inputs, is_closed=command.strand.recovering is None)
    run_id = new_id("run")
    row = replace(
        caller,
        id=run_id,
        automation_id=automation.id,
        version=automation.version,
        root_id=caller.root_id if command.wait else run_id,
        caller=command.strand.id if command.wait else None,
        call_depth=caller.call_depth + 1,
        cause=caller.id,
        started_at=driver.tx.now,
        finished_at=None,
        state="",
    )
    trigger = plan.triggers[0].key if plan.triggers else None
    inherited = test and replace(test, force={}, outputs={})
    header = Run(command.strand.mark, trigger, latch=command.latch, test=inherited)
    header.private, header.chases, header.unseen = run.state.run.private, run.state.run.chases, run.state.run.unseen
    header.orders = run.state.run.orders_within(command.strand.place)
    driver.start(row, header, inputs)
    return run_id


def checked_inputs(plan: Plan, given: dict[str, Any], *, is_closed: bool = True) -> dict[str, Any]:
    inputs = {field.name: field.default for field in plan.inputs if not field.required} | given
    absent = [
        f"'{field.name}' is required" for field in plan.inputs if field.type == "any" and field.name not in inputs
    ]
    if found := absent + problems(plan.inputs, inputs, closed=is_closed and bool(plan.inputs)):
        raise Fault(f"the inputs for '{plan.name}' are not valid: {'; '.join(found)}")
    return inputs
