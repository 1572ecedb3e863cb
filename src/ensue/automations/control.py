"""Stepping in on a run."""

from ensue.automations import runs
from ensue.core.access import Actor
from ensue.core.errors import WrongState
from ensue.engine.cycle import Cycle
from ensue.machine.messages import Halt


def halt(cycle: Cycle, actor: Actor, run_id: str) -> None:
    """End a run where it stands. A call that is already under way is not taken back, and its result is recorded."""
    row, workset = runs.find(cycle.tx, actor, run_id), cycle.driver.workset
    workset.lock([(row.workspace_id, row.root_id)])
    run = workset.run(row.workspace_id, row.id)
    if run.state.run.ended not in (None, "halted"):
        raise WrongState(f"The run has already ended, as '{run.state.run.ended}'.")
    cycle.driver.signal(run, Halt(f"halted by {actor.name}"))
