"""An action that goes on to do another for each of many items. Each item is a step of its own, and fails alone."""

from typing import Any

from ensue.definition.plan import Bulk, BulkItem
from ensue.machine.messages import Completed, Perform, StrandSignal
from ensue.machine.state import Children, Strand, path_text
from ensue.machine.steps import action, fan_out
from ensue.machine.turn import Turn

_WIDTH = 100


def enter(turn: Turn, strand: Strand, step: Bulk) -> None:
    earlier = turn.earlier_inputs(strand)
    if "batch" in earlier:  # its own part is done, and its items are known by position
        turn.record(strand.place, step.type, earlier)
        _spread(turn, strand, step, earlier["batch"])
    else:
        action.enter(turn, strand, step)


def resume(turn: Turn, strand: Strand, step: Bulk, signal: StrandSignal) -> None:
    if strand.children is not None:
        turn.unpark(strand)
        _continue(turn, strand, step)
    elif isinstance(signal, Completed) and "batch" in signal.outputs:
        turn.state.run.tasks += step.action.is_task
        turn.state.records[strand.place].inputs["batch"] = signal.outputs["batch"]
        _spread(turn, strand, step, signal.outputs["batch"])
    else:
        action.resume(turn, strand, step, signal)


def child_ended(turn: Turn, strand: Strand, step: Bulk, child: Strand, error: dict[str, Any] | None) -> None:
    _continue(turn, strand, step)


def enter_item(turn: Turn, strand: Strand, step: BulkItem) -> None:
    parent = turn.state.strand(strand.parent_id)
    assert parent is not None and parent.children is not None and parent.children.shared is not None
    name, shared = parent.children.shared
    inputs = turn.record(strand.place, step.type, {**shared, name: strand.item}).inputs
    turn.park(strand, "action")
    turn.commands.append(Perform(strand, strand.place, step.action, inputs))


def _spread(turn: Turn, strand: Strand, step: Bulk, batch: dict[str, Any]) -> None:
    turn.state.new_items[strand.body_id] = batch["items"]
    strand.children = Children(len(batch["items"]), _WIDTH, shared=(batch["parameter"], batch["shared"]))
    _continue(turn, strand, step)


def _continue(turn: Turn, strand: Strand, step: Bulk) -> None:
    if fan_out.start_more(turn, strand, step):
        return
    batch, state = turn.state.inputs(strand.place)["batch"], turn.state
    statuses = state.history.statuses(step.body, path_text(strand.path))
    statuses |= {path: record.status for (key, path), record in state.records.items() if key == step.body}
    tallies: dict[str, list[Any]] = {name: [] for name in batch["tallies"].values()}
    for number, item in enumerate(batch["items"]):
        if name := batch["tallies"].get(statuses[path_text((*strand.path, number))]):
            tallies[name].append(item)
    turn.complete(strand, step, batch["outputs"] | tallies)
