"""`stop`: end the run, or this item."""

from ensue.definition.plan import Stop
from ensue.machine.state import Strand
from ensue.machine.turn import Turn


def enter(turn: Turn, strand: Strand, step: Stop) -> None:
    turn.complete(strand, step, {"reason": turn.open(strand, step).get("reason")}, by="stop")
