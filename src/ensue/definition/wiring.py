"""The second pass: both forms of a document become the same edges between steps."""

from graphlib import CycleError, TopologicalSorter

from ensue.catalog.fields import describe
from ensue.definition import grammar
from ensue.definition.controls import CONDITION_STEP, CONNECTION_TYPE, DEFAULT_EXIT
from ensue.definition.outline import Draft, Edge, Outline
from ensue.definition.places import Place

CONNECTION = (grammar.CONNECTION_FROM, grammar.CONNECTION_TO, CONNECTION_TYPE, *grammar.CONDITION_FORMS)
_MAX_CYCLES_NAMED = 20


def wire(outline: Outline, connections: Place) -> list[Draft]:
    """Fill in each step's exits, and give the steps that a run can begin with."""
    for draft in outline.drafts:
        for body in draft.bodies:
            _chain(body, [])
    if connections.value is None or connections.value == []:
        return _wire_list(outline.top)
    return _Graph(outline).wire(connections)


def has_condition(place: Place) -> bool:
    return any(place.has(setting.name) for setting in grammar.CONDITION_FORMS)


def only_splits(draft: Draft) -> bool:
    """Whether this is a condition step that leaves the choice to the conditions on its paths."""
    config = draft.config.value
    is_empty = config is None or (isinstance(config, dict) and not any(map(draft.config.has, config)))
    return draft.kind is CONDITION_STEP and is_empty and not draft.excused


def _wire_list(top: list[Draft]) -> list[Draft]:
    triggers = [draft for draft in top if draft.is_trigger]
    others = [draft for draft in top if not draft.is_trigger]
    first = _chain(others, [])
    first_known = next((draft for draft in others if draft.kind), None)
    for trigger in triggers:
        trigger.exits[DEFAULT_EXIT] = first
        if first_known and trigger.bit > first_known.bit:
            trigger.place.report("a trigger must come before the other steps")
    return triggers or others[:1]


def _chain(steps: list[Draft], onward: list[Edge]) -> list[Edge]:
    """Lead each step to the one below it, and the last one onward. Gives the way into the list."""
    for draft in reversed(steps):
        draft.exits[DEFAULT_EXIT] = onward
        for arm, nested in draft.arms.items():
            draft.exits[arm.connection] = _chain(nested, onward)
        if only_splits(draft):
            draft.place.report("'config' needs 'condition', or 'match' with 'rules'")
        onward = [Edge(draft)]
    return onward


class _Graph:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._top = dict.fromkeys(outline.top)
        self._predecessors: dict[Draft, dict[Draft, Place]] = {draft: {} for draft in outline.top}
        self._reached: set[Draft] = set()  # named by some connection's `to`, even by one with a problem
        self._guarded: set[Draft] = set()
        self._fall_through: dict[tuple[Draft, str], Draft] = {}

    def wire(self, connections: Place) -> list[Draft]:
        entries = [entry for entry in connections.entries("'connections'") if entry.is_object("a connection")]
        for entry in entries:
            self._connect(entry)
        for draft in self._top:
            self._finish(draft)
        unreached = [draft for draft in self._top if draft not in self._reached]
        # A step of unknown type may be a misspelt trigger.
        starts = [draft for draft in unreached if draft.is_trigger] or unreached[:1]
        if entries:
            for draft in unreached:
                if draft not in starts and draft.kind and draft.key and draft.key not in self._outline.repeated_keys:
                    draft.place.report("no connection leads to this step, so it can never run")
        self._report_cycles()
        return starts

    def _connect(self, place: Place) -> None:
        excused = place.refuse_unknown(grammar.names(CONNECTION), "a connection")
        origin = self._end(place, grammar.CONNECTION_FROM, excused)
        place = place.in_step(origin.place.step if origin else None)
        target = self._end(place, grammar.CONNECTION_TO, excused)
        exit_type = place.read(CONNECTION_TYPE)
        guarded = has_condition(place)
        if target and target.is_trigger:
            place.at("to").report(f"a connection cannot lead to the trigger '{target.key}'")
            target = None
        if target:
            self._reached.add(target)
        if origin and (guarded or excused or exit_type != DEFAULT_EXIT):
            self._guarded.add(origin)
        if not origin or not target:
            return
        if exit_type and self._has_exit(origin, exit_type, place) and not guarded and not excused:
            self._claim_fall_through(origin, exit_type, target, place)
        origin.exits.setdefault(exit_type or DEFAULT_EXIT, []).append(Edge(target, place if guarded else None))
        self._predecessors[target].setdefault(origin, place)

    def _end(self, place: Place, setting: grammar.Setting, excused: set[str]) -> Draft | None:
        key = place.read(setting, excused)
        if key is None:
            return None
        draft = self._outline.by_key.get(key)
        if draft in self._top:
            return draft
        if draft:
            place.at(setting.name).report(f"'{key}' is nested in another step; connections join top-level steps")
            return None
        guess = place.nearest(key, (draft.key for draft in self._top if draft.key))
        hint = f" Did you mean '{guess}'?" if guess else ""
        place.at(setting.name).report(f"'{setting.name}' names {describe(key)}, and no step has that key.{hint}")
        if guess and setting is grammar.CONNECTION_TO:
            self._reached.add(self._outline.by_key[guess])
        return None

    def _has_exit(self, origin: Draft, exit_type: str, place: Place) -> bool:
        exits = [DEFAULT_EXIT, *(arm.connection for arm in origin.arms)]
        if origin.kind and exit_type not in exits:
            place.at("type").report(f"a {origin.kind.name} step has no '{exit_type}' exit; use {' or '.join(exits)}")
            return False
        if exit_type != DEFAULT_EXIT and only_splits(origin):
            origin.place.report(f"'config' needs a condition for its '{exit_type}' connection to follow")
            origin.excused.add("config")
        return True

    def _claim_fall_through(self, origin: Draft, exit_type: str, target: Draft, place: Place) -> None:
        first = self._fall_through.get((origin, exit_type))
        if first is None:
            self._fall_through[origin, exit_type] = target
        elif first is target:
            place.report(f"the connection to '{target.key}' is given twice")
        elif origin.key not in self._outline.repeated_keys:
            place.report(
                f"two '{exit_type}' connections with no condition lead to '{first.key}' and '{target.key}'; "
                "a run takes one path, so give one a condition, or run both in a 'parallel' step"
            )

    def _finish(self, draft: Draft) -> None:
        for edges in draft.exits.values():
            edges.sort(key=lambda edge: edge.guard is None)
        if only_splits(draft) and draft not in self._guarded:
            draft.place.report("a condition step needs a condition, in its 'config' or on its connections")
        for arm, nested in draft.arms.items():
            if nested:
                message = f"with 'connections', a branch is a '{arm.connection}' connection, not a nested '{arm.name}'"
                draft.place.at(arm.name).report(message)
                draft.exits.setdefault(arm.connection, []).extend(_chain(nested, draft.exits.get(DEFAULT_EXIT, [])))
            draft.exits.setdefault(arm.connection, draft.exits.get(DEFAULT_EXIT, []))

    def _report_cycles(self) -> None:
        remaining = dict(self._predecessors)
        for _ in range(_MAX_CYCLES_NAMED):
            try:
                TopologicalSorter(remaining).prepare()
            except CycleError as error:
                ring: list[Draft] = error.args[1][:-1]
            else:
                return
            start = ring.index(min(ring, key=lambda draft: draft.bit))
            ring = ring[start:] + ring[:start]
            route = " -> ".join(draft.key for draft in [*ring, ring[0]])
            self._predecessors[ring[0]][ring[-1]].report(
                f"the connections form a cycle: {route}; to repeat, use do_until"
            )
            for draft in ring:
                del remaining[draft]
