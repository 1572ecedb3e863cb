"""Stepping in on runs: wake, halt, cancel and retry, one at a time or many."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, get_args

from msgspec import Struct
from sqlalchemy import exists, select

from ensue.automations import runs, unknown_outcomes
from ensue.core.access import Actor
from ensue.core.errors import Refused, WrongState
from ensue.engine.cycle import Cycle
from ensue.engine.lanes import CALLS_OUT
from ensue.engine.workset import OpenRun
from ensue.machine.messages import Halt, Replay
from ensue.machine.state import Strand, Waiting
from ensue.store.holds import NEVER, release
from ensue.store.tables import Due, RunRow

Verb = Literal["wake", "time_out", "halt", "cancel", "retry", "acknowledge", "dismiss"]


class Refusal(Struct):
    run_id: str
    reason: str


def open_run(cycle: Cycle, actor: Actor, run_id: str) -> OpenRun:
    """Lock a run, and let any event that ends it be heard first."""
    row, driver = runs.find(cycle.tx, actor, run_id), cycle.driver
    driver.workset.lock([(row.workspace_id, row.root_id)])
    run = driver.workset.run(row.workspace_id, row.id)
    driver.hear_exits(run)
    driver.drive()
    return run


def act(cycle: Cycle, actor: Actor, verb: Verb, run_id: str) -> None:
    _VERBS[verb](cycle, actor, open_run(cycle, actor, run_id))
    cycle.driver.drive()


def act_on_many(cycle: Cycle, actor: Actor, verb: Verb, run_ids: Sequence[str]) -> list[Refusal]:
    """One refusal does not stop the rest."""
    rows = cycle.tx.fetch(RunRow, [(actor.workspace_id, run_id) for run_id in run_ids])
    cycle.driver.workset.lock({(row.workspace_id, row.root_id) for row in rows})
    refusals = []
    for run_id in run_ids:
        try:
            act(cycle, actor, verb, run_id)
        except Refused as refusal:
            refusals.append(Refusal(run_id, str(refusal)))
    return refusals


def _halt(cycle: Cycle, actor: Actor, run: OpenRun) -> None:
    if run.state.run.ended not in (None, "halted"):
        raise WrongState(f"The run has already ended, as '{run.state.run.ended}'.")
    cycle.driver.signal(run, Halt(f"halted by {actor.name}"))


def _cancel(cycle: Cycle, actor: Actor, run: OpenRun) -> None:
    if run.state.run.status != "snoozed":
        raise WrongState(f"Only a snoozed run can be cancelled, and this one is '{run.state.run.status}'.")
    cycle.driver.signal(run, Halt(f"cancelled by {actor.name}"))


def _wake(cycle: Cycle, actor: Actor, run: OpenRun) -> None:
    """End its pauses, and make its retries due. A wait for an event or a person is not a pause."""
    sleeping = list(_parked(cycle, run, ("timer", "data", "postponed")))
    if not sleeping:
        raise WrongState("The run is in no delay, snooze or retry. To end a wait as if its time were up, use time_out.")
    workset = cycle.driver.workset
    for owner, strand in sleeping:
        due = workset.due(owner.row.workspace_id, strand.id)
        if due is not None and due.state == "asleep" and due.due_at != NEVER:
            due.due_at = min(due.due_at, cycle.tx.now)
            workset.save_due(due)


def _time_out(cycle: Cycle, actor: Actor, run: OpenRun) -> None:
    waiting = list(_parked(cycle, run, ("event", "answer")))
    if not waiting:
        raise WrongState("The run is not waiting for an event, a latch, an approval or a form.")
    for owner, strand in waiting:  # by way of its deadline, so that an event that has come still counts
        strand.until = cycle.tx.now + (strand.waiting == "event")
        cycle.driver.workset.sleep(owner, strand.id, strand.until, strand.step)


def _retry(cycle: Cycle, actor: Actor, run: OpenRun) -> None:
    row, header = run.row, run.state.run
    if header.ended != "error":
        raise WrongState(f"Only a run that ended as 'error' can be retried, and this one is '{header.status}'.")
    if row.caller:
        raise WrongState(f"It was called by {row.root_id}. Retry that run, which goes on inside this one.")
    check_replayable(cycle, run)
    cycle.driver.begin(run, Replay())


def _acknowledge(cycle: Cycle, actor: Actor, run: OpenRun) -> None:
    """For all the runs that wait for one another, since each has the others' unknown outcomes."""
    root = cycle.driver.workset.run(run.row.workspace_id, run.row.root_id)
    related = [run, root, *(owner for owner, _ in _parked(cycle, root, get_args(Waiting)))]
    if not any(each.state.run.unseen for each in related):
        raise WrongState("The run has no unknown outcome that is yet to be looked at.")
    for each in related:
        each.state.run.unseen = 0
    release(cycle.tx, run.row.workspace_id, unknown_outcomes.hold_key(run.row.root_id))


def _dismiss(cycle: Cycle, actor: Actor, run: OpenRun) -> None:
    if run.state.run.ended != "error":
        raise WrongState(f"Only a run that failed can be dismissed, and this one is '{run.state.run.status}'.")
    run.state.run.dismissed = True


def check_replayable(cycle: Cycle, run: OpenRun) -> None:
    if run.state.run.private:
        raise WrongState("Its data was not stored (store_data: false), so it cannot be run again.")
    due, row = Due.table.c, run.row
    own = exists().where(
        due.workspace_id == row.workspace_id, due.id >= row.id, due.id < row.id + "0", due.ticket.is_not(None)
    )
    if cycle.tx.execute(select(own | exists().where(*CALLS_OUT, due.root_id == row.root_id))).scalar():
        raise WrongState("One of its calls is still under way. Try again when that has ended.")


def _parked(cycle: Cycle, run: OpenRun, kinds: tuple[str, ...]) -> Iterator[tuple[OpenRun, Strand]]:
    """The strands that wait in these ways, in this run and in those that it waits for."""
    root = run.state.strand(run.row.id)
    for strand in (root, *run.state.strands_under(root.id)) if root else ():
        if strand.waiting in kinds:
            yield run, strand
        if strand.called:
            yield from _parked(cycle, cycle.driver.workset.run(run.row.workspace_id, strand.called), kinds)


_VERBS: dict[Verb, Callable[[Cycle, Actor, OpenRun], None]] = {
    "wake": _wake,
    "time_out": _time_out,
    "halt": _halt,
    "cancel": _cancel,
    "retry": _retry,
    "acknowledge": _acknowledge,
    "dismiss": _dismiss,
}
