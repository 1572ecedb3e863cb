"""`digest`: every run adds its item and sleeps until the window closes; the first to wake takes them all.

No run is singled out beforehand, so halting one loses only its own item.
"""

from typing import Any

from ensue.definition.plan import Digest
from ensue.language.values import identity
from ensue.machine.correlation import digest_key
from ensue.machine.messages import Collect, Completed, Elapsed, Gather, StrandSignal
from ensue.machine.state import TRIGGER, Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: Digest) -> None:
    inputs = turn.open(strand, step)
    item = inputs["item"] if "item" in inputs else turn.state.inputs(TRIGGER)
    if turn.state.run.test:
        _leave(turn, strand, step, (turn.assumed(step) or {}).get("items", [item]))
        return
    turn.park(strand, "action")
    turn.commands.append(Gather(strand, _key(turn, strand, step), item, turn.after(inputs["window"], turn.now)))


def resume(turn: Turn, strand: Strand, step: Digest, signal: StrandSignal) -> None:
    if isinstance(signal, Elapsed):
        strand.mark = strand.mark.at_timer(min(turn.now, strand.until or turn.now))
        turn.park(strand, "action")
        turn.commands.append(Collect(strand, _key(turn, strand, step)))
    elif isinstance(signal, Completed) and "closes" in signal.outputs:
        turn.sleep(strand, "timer", signal.outputs["closes"], "gathering a digest")
    elif isinstance(signal, Completed):
        _leave(turn, strand, step, signal.outputs["items"])


def _leave(turn: Turn, strand: Strand, step: Digest, items: list[Any]) -> None:
    if items:
        turn.complete(strand, step, {"items": items, "count": len(items)})
    else:
        turn.complete(strand, step, {"reason": "its item went on in another run's digest"}, by="stop")


def _key(turn: Turn, strand: Strand, step: Digest) -> str:
    return digest_key(turn.plan, step.key, identity(turn.state.inputs(strand.place).get("key")))
