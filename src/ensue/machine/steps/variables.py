"""`set_variable`: a value that belongs to one run."""

from typing import Any

from ensue.definition.plan import SetVariable
from ensue.language.expressions import compile_expression
from ensue.language.jsoncodec import dumps
from ensue.machine.state import Strand, variable
from ensue.machine.turn import StepError, Turn

MAX_VARIABLE_BYTES = 256 * 1024
_OPERATIONS = {
    "set": compile_expression("value"),
    "add": compile_expression("float(before ?? 0) + float(value)"),
    "append": compile_expression("concat(before ?? [], [value])"),
}


def enter(turn: Turn, strand: Strand, step: SetVariable) -> None:
    inputs = turn.open(strand, step)
    place = variable(inputs["name"])
    after = changed((turn.state.inputs(place) or {}).get("value"), inputs)
    if len(dumps(after)) > MAX_VARIABLE_BYTES:
        raise StepError(f"'{inputs['name']}' would be larger than the limit of 256 KB; use a collector")
    turn.record(place, "variable", {"value": after})
    turn.complete(strand, step, {})


def changed(before: Any, inputs: dict[str, Any]) -> Any:
    return _OPERATIONS[inputs["operation"]].evaluate({"before": before, "value": inputs.get("value")}, 0)
