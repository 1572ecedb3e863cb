"""`split`: an A/B test."""

from hashlib import blake2b
from itertools import accumulate

from ensue.definition.plan import Split
from ensue.machine.messages import Assign, Completed, StrandSignal
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: Split) -> None:
    inputs, state = turn.open(strand, step), turn.state
    weights = {name: weight for name, weight in sorted(inputs["weights"].items()) if weight}
    seed = f"{turn.plan.name} {step.key} {state.contact_id or state.account_id or state.id}"
    draw = int.from_bytes(blake2b(seed.encode(), digest_size=8).digest()) % sum(weights.values())
    variant = next(name for name, bound in zip(weights, accumulate(weights.values()), strict=True) if draw < bound)
    if state.run.test:
        variant = turn.forced(step) or variant
        turn.complete(strand, step, {"variant": variant}, by=variant)
        return
    turn.park(strand, "action")
    turn.commands.append(Assign(strand, variant, list(weights), step.goal, turn.after(inputs["within"], turn.now)))


def resume(turn: Turn, strand: Strand, step: Split, signal: StrandSignal) -> None:
    if isinstance(signal, Completed):
        turn.complete(strand, step, signal.outputs, by=signal.outputs["variant"])
