"""`for_each`, `parallel` and `group`: a strand for each item or branch, joined at the end."""

from typing import Any

from ensue.definition.plan import Bulk, ForEach, Parallel
from ensue.machine.messages import Sleep, StrandSignal
from ensue.machine.state import Children, Strand
from ensue.machine.turn import Turn

_STARTS_PER_TURN = 250


def enter_for_each(turn: Turn, strand: Strand, step: ForEach) -> None:
    earlier = turn.earlier_inputs(strand)
    inputs = turn.open(strand, step)
    if isinstance(earlier.get("items"), list):  # what was done is known by position, so the list must not shift
        inputs["items"] = earlier["items"]
    items = turn.state.new_items[strand.body_id] = inputs["items"]
    strand.children = Children(len(items), inputs["max_parallel"], race=inputs["wait"] == "first_to_complete")
    _continue(turn, strand, step)


def enter_parallel(turn: Turn, strand: Strand, step: Parallel) -> None:
    turn.open(strand, step)
    strand.children = Children(len(step.branches), len(step.branches))
    _continue(turn, strand, step)


def resume(turn: Turn, strand: Strand, step: ForEach | Parallel, signal: StrandSignal) -> None:
    turn.unpark(strand)
    _continue(turn, strand, step)


def child_ended(
    turn: Turn, strand: Strand, step: ForEach | Parallel, child: Strand, error: dict[str, Any] | None
) -> dict[str, Any] | None:
    children = strand.children
    assert children is not None
    if error is None and children.race:
        turn.complete(strand, step, {"count": children.total, "index": child.number})
        return None
    children.error = children.error or error
    is_over = not children.live and children.started == children.total
    # Where the step deals with errors, one item's failure leaves the others to finish.
    if children.error and (is_over or step.on_error.mode == "stop"):
        return children.error
    _continue(turn, strand, step)
    return None


def _continue(turn: Turn, strand: Strand, step: ForEach | Parallel) -> None:
    assert strand.children is not None
    if not start_more(turn, strand, step):
        turn.complete(
            strand, step, {"count": strand.children.total, "index": None} if isinstance(step, ForEach) else {}
        )


def start_more(turn: Turn, strand: Strand, step: ForEach | Parallel | Bulk) -> bool:
    """Start as many strands as there is room for. False once all have ended."""
    children = strand.children
    assert children is not None and children.total is not None
    if not children.live and children.started == children.total:
        return False
    room = min(children.width - children.live, children.total - children.started)
    count = min(room, _STARTS_PER_TURN)
    numbers = range(children.started, children.started + count)
    if isinstance(step, Parallel):
        for number in numbers:
            turn.spawn(strand, f"{step.key}:{number}", step.branches[number], strand.path, strand.item)
    elif count:
        for number, item in zip(numbers, turn.state.items(strand.body_id, children.started, count), strict=True):
            turn.spawn(strand, f"{step.key}:{number}", step.body, (*strand.path, number), item)
    children.started += count
    children.live += count
    turn.park(strand, "children")
    if count < room:
        turn.commands.append(Sleep(strand, turn.now))
    return True
