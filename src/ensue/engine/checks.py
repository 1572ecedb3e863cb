"""A gate may want something read from outside just before an effect. That read borrows the effect's due row.

So it waits in its own lane, is retried by itself, and leaves a `once` effect untouched if the process dies.
"""

from msgspec.structs import replace

from ensue.catalog.outcomes import Effect
from ensue.engine.workset import OpenRun, Workset
from ensue.language.jsoncodec import dumps
from ensue.store.tables import Due

_GOOD_FOR_MS = 60_000


def is_fresh(due: Due, effect: Effect, now: int) -> bool:
    """A check counts only for the attempt that follows it."""
    return effect.checked is not None and effect.checked[0] == due.attempts and now - effect.checked[1] < _GOOD_FOR_MS


def begin(workset: Workset, run: OpenRun, due: Due, effect: Effect, check: Effect) -> None:
    _queue(workset, run, due, replace(check, then=effect, repeatable=True))


def end(workset: Workset, run: OpenRun, due: Due, effect: Effect, now: int) -> None:
    due.due_at = 0  # ahead of its lane, or a long queue would outlast the check
    _queue(workset, run, due, replace(effect, checked=(due.attempts, now)))


def _queue(workset: Workset, run: OpenRun, due: Due, effect: Effect) -> None:
    workset.leave_active(due)
    due.state, due.ticket, due.effect = "ready", None, dumps(effect)
    due.target, due.lane = effect.target, run.lane(effect.target)
    workset.save_due(due)
