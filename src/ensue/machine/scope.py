"""What the names in a reference mean at a given place in a run. Everything is read on demand."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ensue.definition.plan import RECORD_NAMES, DoUntil, ForEach, Plan, Step, Trigger, WaitForEvent
from ensue.language.errors import Unavailable
from ensue.machine.state import TRIGGER, RunState, path_text, variable

_STEP_PARTS = frozenset({"inputs", "input", "outputs", "output"})


class View(Mapping[str, Any]):
    """A mapping that answers through `read`, and lists the keys of `whole()`."""

    __slots__ = ("_read", "_whole")

    def __init__(self, read: Callable[[str], Any], whole: Callable[[], Mapping[str, Any]] = dict) -> None:
        self._read = read
        self._whole = whole

    def __getitem__(self, name: str) -> Any:
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole())

    def __len__(self) -> int:
        return len(self._whole())


def trigger_view(payload: Mapping[str, Any]) -> View:
    def read(name: str) -> Any:
        return payload if name == "inputs" or (name in _STEP_PARTS and name not in payload) else payload[name]

    return View(read, lambda: payload)


def entry_scope(payload: Mapping[str, Any], record: Callable[[str], Mapping[str, Any]]) -> View:
    """What a trigger's own condition and `once_per` read."""

    def read(name: str) -> Any:
        if name == "event":
            return payload
        if name in payload and name not in RECORD_NAMES:
            return payload[name]
        if name == "trigger":
            return trigger_view(payload)
        if name in RECORD_NAMES:
            return record(name)
        raise KeyError(name)

    return View(read, lambda: payload)


class Scope(Mapping[str, Any]):
    """The names at one step.

    `bare` holds a source's outputs, which `until` reads by name alone. `event` is an arriving payload.
    `between_rounds` is a loop whose `until` is being checked: it sees the coming round's source and the last body.
    """

    __slots__ = ("_bare", "_between_rounds", "_event", "_item", "_loops", "_path", "_plan", "_state")

    def __init__(
        self,
        plan: Plan,
        state: RunState,
        loops: tuple[str, ...] = (),
        path: tuple[int, ...] = (),
        item: Any = None,
        bare: dict[str, Any] | None = None,
        event: Mapping[str, Any] | None = None,
        between_rounds: DoUntil | None = None,
    ) -> None:
        self._between_rounds = between_rounds
        self._plan = plan
        self._state = state
        self._loops = loops
        self._path = path
        self._item = item
        self._bare = bare
        self._event = event

    def __getitem__(self, name: str) -> Any:
        if name == "trigger":
            return trigger_view(self._payload())
        if name == "steps":
            return View(lambda key: self._step(self._plan.steps[key]))
        if name in RECORD_NAMES:
            return self._record(name)
        if step := self._plan.steps.get(name):
            return self._step(step)
        if name == "event":
            return self._payload() if self._event is None else self._event
        if name == "inputs" and not self._plan.triggers:
            return self._payload()
        if name == "vars":
            return View(lambda variable_name: (self._state.inputs(variable(variable_name)) or {})["value"])
        if name == "links":
            return View(lambda key: self._state.history.link((key, self._path_of(self._plan.steps[key]))))
        if self._loops:
            loops = [self._plan.steps[key] for key in reversed(self._loops)]
            if name == "index":
                return self._path[-1]
            if name == "item" and any(isinstance(loop, ForEach) for loop in loops):
                return self._item
            for loop in loops:
                if name == "source" and isinstance(loop, DoUntil) and loop.source:
                    return self._step(self._plan.steps[loop.source])
        return self._field(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields())

    def __len__(self) -> int:
        return len(self._fields())

    def _payload(self) -> Mapping[str, Any]:
        payload: Mapping[str, Any] = self._state.inputs(TRIGGER)
        return payload

    def _fields(self) -> Mapping[str, Any]:
        return self._payload() if self._event is None else self._event

    def _field(self, name: str) -> Any:
        if self._bare is not None and self._between_rounds and self._between_rounds.source:
            outputs = _outputs_view(self._plan.steps[self._between_rounds.source], self._bare)
            if name in outputs:
                return outputs[name]
        return self._fields()[name]

    def _record(self, kind: str) -> Mapping[str, Any]:
        def whole() -> Mapping[str, Any]:
            return self._state.history.record(kind, self._payload())

        if self._event is not None and kind in self._event and kind not in self._plan.steps:
            arriving: Mapping[str, Any] = self._event[kind]
            return arriving
        step = self._plan.steps.get(kind)
        if step is None:
            return whole()
        return View(lambda name: self._step(step)[name] if name in _STEP_PARTS else whole()[name], whole)

    def _step(self, step: Step) -> Mapping[str, Any]:
        if isinstance(step, Trigger):
            if step.key != self._state.run.trigger:
                raise KeyError(step.key)
            return trigger_view(self._payload())

        def read(part: str) -> Any:
            if part not in _STEP_PARTS:
                raise KeyError(part)
            place = (step.key, self._path_of(step))
            value = self._state.inputs(place) if part.startswith("input") else self._state.outputs(place)
            if value is None:
                raise KeyError(part)
            return value if part.startswith("input") else _outputs_view(step, value)

        parts = View(read)
        return View(read, lambda: dict.fromkeys(part for part in ("inputs", "outputs") if part in parts))

    def _path_of(self, step: Step) -> str:
        """The iteration of a step that is visible from here: the current one, or a finished loop's last."""
        path: tuple[int, ...] = ()
        for depth, loop in enumerate(step.loops):
            if self._loops[depth : depth + 1] == (loop,):
                checking = self._between_rounds
                is_last_body = checking is not None and checking.key == loop and checking.source != step.key
                path += (self._path[depth] - is_last_body,)
            else:
                rounds = (self._state.outputs((loop, path_text(path))) or {}).get("iterations") or 0
                # A source runs once more than the body: for the check that ends the loop.
                last = rounds if self._is_last_check(step, loop, (*path, rounds)) else rounds - 1
                path += (last,)
        return path_text(path)

    def _is_last_check(self, step: Step, loop_key: str, path: tuple[int, ...]) -> bool:
        loop = self._plan.steps[loop_key]
        is_source = isinstance(loop, DoUntil) and loop.source == step.key
        return is_source and self._state.outputs((step.key, path_text(path))) is not None


def _outputs_view(step: Step, outputs: dict[str, Any]) -> Mapping[str, Any]:
    error = outputs.get("error")
    if error is not None:

        def read(name: str) -> Any:
            if name != "error":
                raise Unavailable(f"step '{step.key}' failed, so its '{name}' is not known: {error['message']}")
            return error

        return View(read, lambda: outputs)
    if isinstance(step, WaitForEvent) and outputs.get("payload"):
        return {**outputs["payload"], **outputs}
    return outputs
