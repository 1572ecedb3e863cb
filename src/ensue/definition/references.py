"""Checks that each reference names something that can be read where it stands."""

import re
from collections.abc import Iterable, Sequence

from ensue.catalog.fields import describe
from ensue.definition.controls import (
    CONTROLS,
    DO_UNTIL,
    FOR_EACH,
    PARALLEL,
    SET_VARIABLE,
    WAIT_FOR_APPROVAL,
    WAIT_FOR_FORM,
)
from ensue.definition.outline import Draft
from ensue.definition.places import Place, listed
from ensue.definition.plan import EMAIL_FIELDS, RECORD_NAMES
from ensue.definition.scopes import Scope, Shape, inputs_of, outputs_of, payload_of
from ensue.language.expressions import Reference

_PARTS = ("inputs", "outputs")
_PARTS_UNDER_STEPS = (*_PARTS, "input", "output")
_LOOP_NAMES = dict.fromkeys(name for control in CONTROLS.values() for name in control.loop_names)
_STEP_READ = re.compile(r"(?<![\w.-])(?:steps\.)?([\w-]++)\.((?:in|out)put)s?\b(\.\w+)?")

Segments = Sequence[object]


def check_references(references: Iterable[Reference], scope: Scope, place: Place) -> None:
    checker = _Checker(scope, place)
    problems = dict.fromkeys(filter(None, map(checker.problem, dict.fromkeys(references))))
    # A key with a dash reads as a subtraction, which is one mistake and not two unknown names.
    hint = awkward_key_hint(scope, place) if problems else None
    for message in [hint] if hint else problems:
        place.report(message)


def awkward_key_hint(scope: Scope, place: Place) -> str | None:
    """Say how to read a step whose key is no name in an expression, if the text here tries to."""
    for key, part, field in _STEP_READ.findall(place.value) if isinstance(place.value, str) else ():
        if key in scope.outline.by_key and not key.isidentifier():
            return f"""the key '{key}' is not a plain name, so read it as steps["{key}"].{part}{field}"""
    return None


def is_engagement(path: Segments) -> bool:
    return len(path) > 1 and path[0] == "email" and path[1] in EMAIL_FIELDS


def unknown_field(shape: Shape, path: Segments, place: Place) -> str | None:
    name = path[0] if path else None
    if shape.names is None or not isinstance(name, str) or name in shape.names:
        return None
    hint = place.suggest(name, shape.names) or f" Known: {listed(shape.names)}."
    return f"{describe(name)} is not {shape.member}.{hint}"


class _Checker:
    """Resolves names in the order that the machine's scope does."""

    def __init__(self, scope: Scope, place: Place) -> None:
        self._scope = scope
        self._place = place
        self._steps = scope.outline.by_key

    def problem(self, reference: Reference) -> str | None:
        if not reference.path:
            return None
        scope, root, rest = self._scope, str(reference.path[0]), reference.path[1:]
        is_bare = scope.bare_names and not reference.braced
        reads_part = bool(rest) and rest[0] in _PARTS
        if root == "trigger":
            return self._trigger(scope.payload, rest)
        if is_engagement(reference.path):
            return None if scope.email else f"email.{rest[0]} can be read only in a condition step's own condition"
        if root == "email" and rest and scope.email and not reads_part:
            return self._field(
                Shape("something that is known of a mail (for the payload, write event.email)", EMAIL_FIELDS), rest
            )
        if (
            reference.path[:2] == ("review", "left")
            and scope.reader is not None
            and scope.reader.is_trigger
            and scope.stepless
        ):
            return "review.left counts from the start of a run, so a trigger's condition cannot read it"
        if root in RECORD_NAMES and not reads_part:
            return None
        # A trigger's condition is checked before there is a run, so no step's key can hide a field from it.
        at_trigger = scope.reader is not None and scope.reader.is_trigger and scope.stepless is not None
        if root == "steps" and (len(rest) > 1 or not at_trigger):
            return self._under_steps(rest)
        if root in self._steps and (reads_part or not at_trigger):
            return self._by_key(self._steps[root], rest, is_bare)
        if root in RECORD_NAMES:
            return self._no_such_step(root)
        if root == "event" and is_bare and not rest:
            return "'event' is the whole payload; for a field of that name, write event.event"
        if root == "event":
            return self._field(scope.event, rest)
        if root == "inputs" and not scope.outline.triggers:
            return self._field(scope.payload, rest)
        if root == "links" and not at_trigger:
            return self._link(rest)
        if root == "vars" and not at_trigger:
            return self._variable(rest)
        for container in reversed(scope.inside):
            if container.kind is None and (root in _LOOP_NAMES or root == "source"):
                return None
            if container.control and root in container.control.loop_names:
                return None
            if root == "source" and container.source:
                return self._step(container.source, root, rest, _PARTS)
        return self._other_name(root, rest, is_bare)

    def _link(self, rest: Segments) -> str | None:
        asking = {key: draft for key, draft in self._steps.items() if draft.kind in (WAIT_FOR_APPROVAL, WAIT_FOR_FORM)}
        if not rest or rest[0] not in asking:
            hint = self._place.suggest(str(rest[0]), asking) if rest else ""
            return f"'links' must be followed by the key of a wait_for_approval or wait_for_form step.{hint}"
        for loop in asking[str(rest[0])].ancestors:
            if loop.control and loop.control.loop_names and loop not in self._scope.inside:
                return f"'{rest[0]}' has a link for each pass of '{loop.key}', so it can be read only inside that loop"
        return None

    def _variable(self, rest: Segments) -> str | None:
        names = [str(draft.config.at("name").value) for draft in self._steps.values() if draft.kind is SET_VARIABLE]
        if not rest:
            return "'vars' must be followed by the name of a variable"
        return self._field(Shape("a variable that a set_variable step sets", names), rest)

    def _field(self, shape: Shape, path: Segments) -> str | None:
        return unknown_field(shape, path, self._place)

    def _trigger(self, payload: Shape, rest: Segments) -> str | None:
        return self._field(payload, rest[1:] if rest and rest[0] in _PARTS_UNDER_STEPS else rest)

    def _under_steps(self, rest: Segments) -> str | None:
        if not rest:
            return "'steps' must be followed by a step's key, as in steps.lookup.output.id"
        key = str(rest[0])
        if key not in self._steps:
            return self._no_such_step(key)
        written = f"steps.{key}" if key.isidentifier() else f'steps["{key}"]'
        return self._step(self._steps[key], written, rest[1:], _PARTS_UNDER_STEPS)

    def _by_key(self, draft: Draft, rest: Segments, is_bare: bool) -> str | None:
        key = draft.key
        if rest and rest[0] in _PARTS_UNDER_STEPS:
            return self._step(draft, key, rest, _PARTS_UNDER_STEPS)
        if key in ("event", "inputs", "source"):
            return f"the step with the key '{key}' hides the name '{key}'; give that step another key"
        if is_bare and not rest:
            return f"'{key}' is a step's key; write event.{key} for the payload's field, or {key}.outputs.<name>"
        return self._step(draft, key, rest, _PARTS)

    def _step(self, draft: Draft, written: str, rest: Segments, parts: tuple[str, ...]) -> str | None:
        scope = self._scope
        if scope.stepless:
            return f"{scope.stepless} can read only the event, 'trigger' and records, not the step '{draft.key}'"
        if draft.key in scope.outline.repeated_keys:
            return None
        if not scope.readable & draft.bit:
            return self._why_unreadable(draft)
        if draft.is_trigger:
            return None if rest[1:2] == ("error",) else self._trigger(payload_of([draft], scope.catalog), rest)
        if not rest or rest[0] not in _PARTS_UNDER_STEPS:
            name = str(rest[0]) if rest else "<name>"
            hint = self._place.suggest(name, parts) or f" Did you mean '{written}.outputs.{name[:60]}'?"
            return f"'{written}' must be followed by .inputs or .outputs.{hint}"
        return self._field(inputs_of(draft) if rest[0] in ("inputs", "input") else outputs_of(draft), rest[1:])

    def _why_unreadable(self, draft: Draft) -> str:
        scope, key = self._scope, draft.key
        if draft is scope.reader:
            return f"a step cannot read itself: '{key}' has not run yet"
        if draft in scope.inside:
            return f"'{key}' cannot be read by the steps inside it, because it has not finished"
        for container in draft.ancestors:
            if container.kind is FOR_EACH and container not in scope.inside:
                return (
                    f"'{key}' runs once for each item of '{container.key}', so it cannot be read from outside that loop"
                )
        shared = next((container for container in reversed(draft.ancestors) if container in scope.inside), None)
        if (
            shared
            and shared.kind is PARALLEL
            and scope.reader
            and shared.body_of(draft) != shared.body_of(scope.reader)
        ):
            return f"'{key}' is in another branch of '{shared.key}'; read it after '{shared.key}' has finished"
        return f"'{key}' cannot have run yet: it is on no path that leads here"

    def _other_name(self, root: str, rest: Segments, is_bare: bool) -> str | None:
        scope = self._scope
        is_declared = root in (scope.event.names or ())
        if root == "secrets" and not is_declared and (rest or not is_bare):
            return "secrets cannot be read from a document; keep the secret in a stored connection"
        if rest and rest[0] in _PARTS and not is_declared:
            return self._no_such_step(root)
        if is_bare:
            return self._field(self._bare_fields(), [root])
        if root in _LOOP_NAMES:
            loops = " or ".join(control.name for control in CONTROLS.values() if root in control.loop_names)
            return f"'{root}' can be read only inside a {loops}"
        if root == "inputs":
            return "'inputs' is for subroutines; read the event as trigger.inputs"
        return f"{describe(root)} is not known here.{self._instead_of(root)}"

    def _bare_fields(self) -> Shape:
        event, polled = self._scope.event, self._scope.polled
        if polled is None:
            return event
        outputs = outputs_of(polled)
        if event.names is None or outputs.names is None:
            return Shape()
        return Shape(f"{outputs.member}, nor {event.member}", dict.fromkeys((*outputs.names, *event.names)))

    def _instead_of(self, root: str) -> str:
        scope = self._scope
        prefix = "event" if scope.event is not scope.payload else "trigger" if scope.outline.triggers else "inputs"
        if root not in (scope.event.names or ()):
            if hint := self._place.suggest(root, [*self._steps, "trigger", "event", *RECORD_NAMES, *_LOOP_NAMES]):
                return hint
            root = self._place.nearest(root, scope.event.names or ()) or root
        return f" Did you mean '{prefix}.{root[:60]}'?"

    def _no_such_step(self, key: str) -> str:
        if key == "source":
            return f"'source' can be read only inside a {DO_UNTIL.name} that has a source"
        return f"no step has the key {describe(key)}.{self._place.suggest(key, [*self._steps, 'trigger'])}"
