"""The first pass: which steps there are, of what type, and how they nest."""

from dataclasses import dataclass, field

from ensue.catalog.declarations import Action, Catalog
from ensue.catalog.fields import describe
from ensue.definition import grammar
from ensue.definition.controls import CONTROLS, DO_UNTIL, FOR_EACH, TRIGGER, Arm, Control, step_kinds
from ensue.definition.places import Place
from ensue.definition.problems import InvalidDocument


@dataclass(frozen=True, slots=True)
class Edge:
    to: "Draft"
    guard: Place | None = None  # the connection, if it has a condition


@dataclass(eq=False, slots=True)
class Draft:
    """A step as written. Whatever is wrong with it has been reported, and the later passes work around that."""

    key: str  # empty if it has none
    place: Place
    bit: int  # sets of steps are integers, so that a union is one operation
    kind: Control | Action | None  # None if its type is not known
    parent: "Draft | None"  # the step whose body, branch or source holds it
    arms: dict[Arm, list["Draft"]] = field(default_factory=dict)
    bodies: list[list["Draft"]] = field(default_factory=list)
    source: "Draft | None" = None
    exits: dict[str, list[Edge]] = field(default_factory=dict)  # by connection type
    excused: set[str] = field(default_factory=set)  # fields that are misspelt or misplaced, so not missing too

    @property
    def control(self) -> Control | None:
        return self.kind if isinstance(self.kind, Control) else None

    @property
    def is_trigger(self) -> bool:
        return self.control is not None and self.control.name == TRIGGER.name

    def body_of(self, inner: "Draft") -> int:
        """Which body holds a step. Steps are numbered in the order written, so each body is one run of numbers."""
        return sum(body[0].bit <= inner.bit for body in self.bodies)

    @property
    def config(self) -> Place:
        return self.place.at("config")

    @property
    def ancestors(self) -> tuple["Draft", ...]:
        """The containers around it, outermost first."""
        return (*self.parent.ancestors, self.parent) if self.parent else ()


@dataclass(slots=True)
class Outline:
    top: list[Draft] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)  # at any depth, in the order written
    by_key: dict[str, Draft] = field(default_factory=dict)
    repeated_keys: set[str] = field(default_factory=set)

    @property
    def triggers(self) -> list[Draft]:
        return [draft for draft in self.drafts if draft.is_trigger]


def read_outline(steps: Place, catalog: Catalog) -> Outline:
    reader = _Reader(catalog)
    reader.outline.top = reader.steps(steps, "'steps'", None, nested=False)
    return reader.outline


class _Reader:
    def __init__(self, catalog: Catalog) -> None:
        self.outline = Outline()
        self._kinds = step_kinds(catalog)

    def steps(self, place: Place, what: str, parent: Draft | None, *, nested: bool = True) -> list[Draft]:
        drafts = [self._step(entry, parent) for entry in place.entries(what) if entry.is_object("a step")]
        for draft in drafts:
            if nested and draft.is_trigger:
                draft.place.report("a trigger must be at the top level of 'steps'")
        return drafts

    def _step(self, place: Place, parent: Draft | None, default_key: str | None = None) -> Draft:
        key = place.value.get("key")
        key = key if isinstance(key, str) else default_key or ""
        place = place.in_step(key[: grammar.MAX_NAME_LENGTH] or None)
        if len(self.outline.drafts) >= grammar.MAX_STEPS:
            place.report(f"the document has more than the limit of {grammar.MAX_STEPS:,} steps")
            raise InvalidDocument(place.problems)
        draft = Draft(key, place, 1 << len(self.outline.drafts), self._kind(place), parent)
        self.outline.drafts.append(draft)
        self._check_fields(draft, needs_key=default_key is None)
        self._register(draft)
        self._read_nested(draft)
        return draft

    def _kind(self, place: Place) -> Control | Action | None:
        name = place.value.get("type")
        if not isinstance(name, str):
            return None
        if name == "action" and name not in self._kinds:
            place.at("type").report("an action's name is its type: write the name in place of 'action'")
        elif name not in self._kinds:
            place.at("type").report(f"{describe(name)} is not a step type.{place.suggest(name, self._kinds)}")
        return self._kinds.get(name)

    def _check_fields(self, draft: Draft, *, needs_key: bool) -> None:
        place, kind = draft.place, draft.kind
        controls = [draft.control] if draft.control else [] if kind else list(CONTROLS.values())
        known = dict.fromkeys([*grammar.names(grammar.STEP), *(name for c in controls for name in _nested_names(c))])
        misplaced = dict.fromkeys(grammar.names(kind.parameters) if kind else (), "belongs under 'config'")
        draft.excused = place.refuse_unknown(known, f"a {kind.name} step" if kind else "a step", misplaced)
        if not needs_key:
            draft.excused.add("key")
        for setting in grammar.STEP:
            place.read(setting, draft.excused, draft_may_lack=False)

    def _register(self, draft: Draft) -> None:
        if not draft.key:
            return
        if draft.key == "trigger" and draft.kind and not draft.is_trigger:
            draft.place.at("key").report("only a trigger may have the key 'trigger'")
        first = self.outline.by_key.setdefault(draft.key, draft)
        if first is not draft:
            self.outline.repeated_keys.add(draft.key)
            line = first.place.source.line("key")
            draft.place.at("key").report(
                f"this key is already used by {f'the step on line {line}' if line else 'another step'}"
            )

    def _read_nested(self, draft: Draft) -> None:
        control, place = draft.control, draft.place
        if control is DO_UNTIL and draft.config.has("source"):
            self._read_source(draft)
        if control and control.body:
            self._read_bodies(draft, control.body)
        for arm in control.arms if control else ():
            draft.arms[arm] = self.steps(place.at(arm.name), f"'{arm.name}'", draft.parent)
        for stray in _stray_places(draft):
            self._read_strays(draft, stray)

    def _read_source(self, loop: Draft) -> None:
        place = loop.config.at("source")
        if place.is_object("'source'"):
            loop.source = self._step(place, loop, f"{loop.key}_source" if loop.key else "")
            if loop.source.control:
                place.at("type").report(f"'source' must be an action, and {loop.source.control.name} is not one")
                loop.source.kind = None

    def _read_bodies(self, draft: Draft, name: str) -> None:
        given = [holder.at(name) for holder in (draft.place, draft.config) if holder.has(name)]
        if len(given) > 1:
            given[1].report(f"'{name}' is given both beside 'config' and inside it; keep one")
        reported = len(draft.place.problems)
        for place in given:
            if name == "branches":
                draft.bodies += [self._branch(entry, draft) for entry in place.entries("'branches'")]
            else:
                draft.bodies.append(self.steps(place, "'steps'", draft))
        draft.bodies = [body for body in draft.bodies if body]
        may_be_empty = draft.kind is DO_UNTIL or (draft.kind is FOR_EACH and given)
        if not (draft.bodies or may_be_empty or name in draft.excused or len(draft.place.problems) > reported):
            draft.place.at(name).report(f"'{name}' needs at least one step")

    def _branch(self, place: Place, parallel: Draft) -> list[Draft]:
        steps = self.steps(place, "each of 'branches'", parallel)
        return [self._step(place, parallel)] if _looks_like_step(place.value) else steps

    def _read_strays(self, draft: Draft, place: Place) -> None:
        """Read steps that are under a wrong name, or every reference to them would be a problem too."""
        if not isinstance(place.value, list) or not place.value:
            return
        if all(map(_looks_like_step, place.value)):
            draft.bodies.append(self.steps(place, "steps", draft))
        elif all(isinstance(entry, list) for entry in place.value):
            for entry in place.entries("branches"):
                self._read_strays(draft, entry)


def _looks_like_step(value: object) -> bool:
    return isinstance(value, dict) and "key" in value and "type" in value


def _stray_places(draft: Draft) -> list[Place]:
    """The fields of a step that are refused, or not checked at all, and that might hold steps."""
    control = draft.control
    parameters = grammar.names(draft.kind.parameters) if draft.kind else ()
    accounted = (*grammar.names(grammar.STEP), *parameters, *(_nested_names(control) if control else ()))
    in_config = [arm.name for arm in draft.arms] if draft.kind else ["steps", "branches"]
    return [
        *(draft.place.at(name) for name in draft.place.value if name not in accounted),
        *map(draft.config.at, in_config),
    ]


def _nested_names(control: Control) -> tuple[str, ...]:
    return (*(arm.name for arm in control.arms), *([control.body] if control.body else []))
