"""Restarting from a step: a new run that takes over the records of all that does not follow that step."""

from typing import Any

from msgspec.structs import replace

from ensue.automations import control, move_rules, moving
from ensue.automations.move_rules import Edition
from ensue.core.access import Actor
from ensue.core.errors import NotFound, WrongState
from ensue.definition.plan import Plan, Trigger
from ensue.engine.cycle import Cycle
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine import replay
from ensue.machine.correlation import owned_latch_key
from ensue.machine.messages import Replay
from ensue.machine.state import TRIGGER, Place, Run, Trial, variable
from ensue.machine.steps.variables import changed
from ensue.store.ids import new_id
from ensue.store.tables import Latched, StepRow
from ensue.store.transaction import Transaction


def restart(cycle: Cycle, actor: Actor, run_id: str, place: Place, test: Trial | None = None) -> str:
    """The new run is on the active version. It does the step, and all after it, again."""
    tx, registry = cycle.tx, cycle.services.registry
    old = control.open_run(cycle, actor, run_id)
    if not old.state.run.ended:
        raise WrongState("The run is still live. Halt it first, or both would go on.")
    control.check_replayable(cycle, old)
    records = {(row.key, row.path): row for row in tx.fetch(StepRow, [(actor.workspace_id, run_id)])}
    if not place[0] or place not in records:
        where = f" at iteration {place[1]}" if place[1] else " outside a loop"
        raise NotFound(f"The run did not reach a step '{place[0]}'{where}.")
    automation = registry.by_id(actor.workspace_id, old.row.automation_id)
    plan = registry.plan(tx, actor.workspace_id, automation.id, automation.version or old.row.version)
    before = cycle.driver.workset.plan(old)
    if automation.status == "archived" and not (test or old.state.run.test):
        raise WrongState(f"'{automation.name}' is archived.")
    if place[0] not in plan.steps:
        raise WrongState(f"The active version has no step '{place[0]}'.")

    run_id = new_id("run")
    kept = _taken_over(before, records, records[place])
    _take_over_latches(tx, kept, run_id)
    tx.insert([replace(row, run_id=run_id) for row in (*kept, *_variables(kept))])
    row = replace(old.row, id=run_id, root_id=run_id, caller=None, cause=old.row.id, started_at=tx.now, state="")
    row.version, row.finished_at = automation.version or row.version, None
    trigger = old.state.run.trigger
    if not isinstance(plan.steps.get(trigger or ""), Trigger):
        trigger = plan.triggers[0].key if plan.triggers else None
    header = Run(old.state.run.origin, trigger, steps=old.state.run.steps, test=test or old.state.run.test)
    header.chases, header.unseen = old.state.run.chases, old.state.run.unseen
    if old.state.run.passed or row.version != old.row.version:
        was, now = (moving.edition(tx, automation, number) for number in (old.row.version, row.version))
        again = now.reach.ahead_of([place[0], *plan.steps[place[0]].loops])
        header.passed = move_rules.detours(now, (old.state.run.passed.keys() & plan.steps.keys()) - again, {place[0]})
        if not header.test:
            _refuse_repeats(was, now, kept, header)
    if not header.test:  # the new run stands in for the old
        old.state.run.dismissed = True
    cycle.driver.begin(cycle.driver.workset.create(row, header, has_records=True), Replay())
    return run_id


def _refuse_repeats(was: Edition, now: Edition, kept: list[StepRow], header: Run) -> None:
    """A record is taken over by its key, so a step that was only renamed would be done a second time."""
    done = {row.key: was for row in kept if row.key in was.frames and row.status in replay.DONE}
    for twin, key in move_rules.renamed(done, now, now.frames.keys() - was.frames.keys() - header.passed.keys()):
        raise WrongState(
            f"The run has done '{twin}', and the active version would do it again as '{key}'. "
            "Give that step its old key, or retry the run on its own version."
        )


def _taken_over(plan: Plan, records: dict[Place, StepRow], start: StepRow) -> list[StepRow]:
    kept, here = [records[TRIGGER]], (start.key, start.path)
    for place, row in records.items():
        if not row.key or place == here or replay.encloses(plan, here, place):
            continue
        if replay.encloses(plan, place, here):  # entered again, with its list as it was
            kept.append(replace(row, status="cancelled", outputs=None, departure=None))
        elif row.number < start.number or replay.is_beside(plan, place, here):
            kept.append(row)
    return kept


def _take_over_latches(tx: Transaction, kept: list[StepRow], run_id: str) -> None:
    """The runs that the old run started with a latch of its own count for the new one too."""
    names = {}
    for row in kept:
        inputs = loads_stored(row.inputs or "{}") if row.type == "call" and row.status == "success" else {}
        if inputs.get("latch") and (started := loads_stored(row.outputs or "{}").get("run_id")):
            names[row.workspace_id, owned_latch_key(row.run_id, inputs["latch"]), started] = inputs["latch"]
    members = tx.fetch(Latched, names)
    if any(member.status == "running" for member in members):
        raise WrongState("Runs that it started with a latch are still live. Wait for them, or halt them.")
    tx.insert([replace(m, key=owned_latch_key(run_id, names[m.workspace_id, m.key, m.run_id])) for m in members])


def _variables(kept: list[StepRow]) -> list[StepRow]:
    """The variables as the steps that are taken over left them."""
    values: dict[str, Any] = {}
    for row in sorted(kept, key=lambda row: row.number):
        if row.type == "set_variable" and row.status == "success":
            inputs = loads_stored(row.inputs or "")
            values[inputs["name"]] = changed(values.get(inputs["name"]), inputs)
    rows = []
    for name, value in values.items():
        key, path = variable(name)
        rows.append(
            replace(kept[0], key=key, path=path, type="variable", status="running", inputs=dumps({"value": value}))
        )
    return rows
