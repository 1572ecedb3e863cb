"""Hold, release, skip and send now. Each is decided under the run's lock, which the claim of a send takes too."""

from typing import Literal

from msgspec import Struct

from ensue.automations.brakes.held import is_braked
from ensue.automations.control import open_run
from ensue.automations.upcoming.entries import entry_id, place_of, split_id, who
from ensue.automations.upcoming.foresight import foresee
from ensue.automations.upcoming.gate import HOLD_KEY
from ensue.automations.upcoming.sight import Sight
from ensue.automations.upcoming.trail import Foreseen
from ensue.core.access import Actor
from ensue.core.errors import NotFound, WrongState
from ensue.engine import effects
from ensue.engine.cycle import Cycle
from ensue.engine.workset import OpenRun
from ensue.language.durations import DAY_MS
from ensue.machine.state import Order
from ensue.store.holds import NEVER
from ensue.store.tables import Due

Verb = Literal["hold", "release", "skip", "send_now"]

MOST_DAYS = 366
_MOST_ORDERS = 1000
_MONEY = ("charges", "cancellations")
_GONE = {"success": "It has already gone.", "outcome_unknown": "It has been tried, and its outcome is unknown."}


class Ordered(Struct):
    id: str
    action: Verb
    delays_cut_short: list[str]


def give(cycle: Cycle, actor: Actor, verb: Verb, given_id: str) -> Ordered:
    run, target = _locate(cycle, actor, *split_id(given_id))
    due = None if "~" in target else _due_at(cycle, run, target)
    effect = _still_ahead(cycle, run, target, due)
    if len(run.state.run.orders) >= _MOST_ORDERS:
        raise WrongState(f"This run has had its limit of {_MOST_ORDERS:,} orders.")
    standing = next((order.action for order in reversed(run.state.run.orders) if order.target == target), None)
    is_own = standing in ("hold", "skip")
    if verb == "release" and not is_own and not (due and is_braked(due)):
        raise WrongState("Neither a person nor a brake is holding it.")
    if verb == "skip" and due and (due.failures or due.claims) and effect.kind in _MONEY:
        raise WrongState("It has been tried, and may have gone through. Hold it, or halt the run.")
    delays = _cut_delays_short(cycle, actor, run, effect) if verb == "send_now" else []
    run.state.run.orders.append(Order(target, verb, cycle.tx.now, who(actor)))
    if due and due.state != "active":  # a worker that has it asks the gates before it sends
        _apply(cycle, actor, verb, run, due, is_own=is_own)
    return Ordered(given_id, verb, delays)


def _apply(cycle: Cycle, actor: Actor, verb: Verb, run: OpenRun, due: Due, *, is_own: bool) -> None:
    driver = cycle.driver
    if verb == "skip":
        effects.discard(driver, run, due, f"skipped by {who(actor)}")
    elif verb == "hold" and due.due_at != NEVER:
        effects.hold(driver, run, due, f"held by {who(actor)}", HOLD_KEY)
    elif verb == "send_now" and due.state == "asleep":
        effects.let_go(driver, run, due, f"sent now by {who(actor)}")
    elif verb == "release" and (due.hold == HOLD_KEY or not is_own):
        effects.let_go(driver, run, due, f"released by {who(actor)}", past_brakes=is_braked(due))


def _locate(cycle: Cycle, actor: Actor, run_id: str, target: str) -> tuple[OpenRun, str]:
    """An id that was listed before its run was called still finds it."""
    run = open_run(cycle, actor, run_id)
    call, _, inner = target.partition("~")
    place = place_of(call)
    record = {**(run.state.inputs(place) or {}), **(run.state.outputs(place) or {})} if inner and call else {}
    called = record.get("handler") or record.get("run_id")
    return _locate(cycle, actor, called, inner) if isinstance(called, str) else (run, target)


def _due_at(cycle: Cycle, run: OpenRun, target: str) -> Due | None:
    root = run.state.strand(run.row.id)
    for strand in (root, *run.state.strands_under(root.id)) if root else ():
        if strand.place == place_of(target):
            return cycle.driver.workset.due(run.row.workspace_id, strand.id)
    return None


def _still_ahead(cycle: Cycle, run: OpenRun, target: str, due: Due | None) -> Foreseen:
    if due and due.action and effects.is_on_its_way(due):
        raise WrongState("It is being sent at this moment.")
    status = run.state.history.status(place_of(target))
    if status not in (None, "running"):
        raise WrongState(_GONE.get(status, f"Its step has already ended, as '{status}'."))
    if run.state.run.ended:
        raise WrongState(f"Its run has already ended, as '{run.state.run.ended}'.")
    sight = Sight(cycle.tx, cycle.services, run.row.workspace_id, cycle.tx.now)
    root = cycle.driver.workset.run(run.row.workspace_id, run.row.root_id)
    for effect in foresee(sight, sight.load(root.row), cycle.tx.now + MOST_DAYS * DAY_MS).found:
        if effect.id == entry_id(run.row.id, target):
            return effect
    raise NotFound(
        "The run has no such effect ahead. One that is opted out of, or whose invoice is settled, never goes."
    )


def _cut_delays_short(cycle: Cycle, actor: Actor, run: OpenRun, effect: Foreseen) -> list[str]:
    if effect.kind in _MONEY and run.state.run.unseen:
        raise WrongState(f"An earlier step's outcome is unknown. Look at it, then: ensue acknowledge {run.row.id}")
    for passed in effect.before:
        if passed.what in ("effect", "hold"):
            raise WrongState(f"'{passed.fork[1]}' comes before it. Send or skip that first.")
        if passed.what == "wait":
            raise WrongState(f"The run has to wait at '{passed.fork[1]}' first, and only delays can be cut short.")
    if not effect.is_likeliest:
        raise WrongState("As things stand, the run takes another branch.")
    delays = [passed for passed in effect.before if passed.what == "delay"]
    for passed in delays:
        run_id, target = split_id(passed.id)
        owner = cycle.driver.workset.run(run.row.workspace_id, run_id)
        owner.state.run.orders.append(Order(target, "cut_short", cycle.tx.now, who(actor)))
        if "~" not in target and (timer := _due_at(cycle, owner, target)):
            timer.due_at = min(timer.due_at, cycle.tx.now)
            cycle.driver.workset.save_due(timer)
    return [passed.fork[1] for passed in delays]
