"""What can be read at each place in a document."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ensue.catalog.declarations import Action, Catalog, TriggerKind
from ensue.definition import grammar
from ensue.definition.controls import FOR_EACH
from ensue.definition.order import Order
from ensue.definition.outline import Draft, Outline

_ACTION_OUTPUTS = ("skipped", "reason", "outcome_unknown")
_SCHEDULE_PAYLOAD: tuple[str, ...] = ("scheduledAt",)


@dataclass(frozen=True, slots=True)
class Shape:
    """The fields of a payload, or of a step's inputs or outputs."""

    member: str = ""  # completes "'x' is not ...", such as "an output of 'lookup'"
    names: Collection[str] | None = None  # None where they are not declared, so that any may be read


@dataclass(frozen=True, slots=True)
class Scope:
    outline: Outline
    catalog: Catalog
    payload: Shape  # read as `trigger`
    event: Shape  # read as `event`, and by bare names
    readable: int = 0  # the steps that can have run
    reader: Draft | None = None
    inside: tuple[Draft, ...] = ()  # the containers around the reader
    bare_names: bool = False
    email: bool = False  # whether `email.opened` and the like can be read
    polled: Draft | None = None  # a source whose outputs are read by bare names
    stepless: str | None = None  # what this place is, if it is one that can read no step

    def of_step(self, draft: Draft, order: Order) -> "Scope":
        return replace(self, readable=order.before(draft), reader=draft, inside=draft.ancestors)

    def of_paths(self, draft: Draft, order: Order) -> "Scope":
        return replace(self.of_step(draft, order), readable=order.after(draft))

    def of_until(self, loop: Draft, order: Order) -> "Scope":
        readable = order.after(loop) & ~loop.bit
        return replace(self, readable=readable, reader=loop, inside=(*loop.ancestors, loop), polled=loop.source)

    def of_trigger(self, trigger: Draft) -> "Scope":
        payload = payload_of([trigger], self.catalog)
        return replace(self, payload=payload, event=payload, stepless="a trigger's condition", reader=trigger)

    def of_end(self) -> "Scope":
        outside_items = (draft for draft in self.outline.drafts if all(a.kind is not FOR_EACH for a in draft.ancestors))
        return replace(self, readable=sum(draft.bit for draft in outside_items))


def payload_of(triggers: list[Draft], catalog: Catalog) -> Shape:
    """The fields that any of these triggers can bring."""
    names: dict[str, None] = {}
    sources: dict[str, None] = {}
    for trigger in triggers:
        if trigger.config.has("schedule") and not trigger.config.has("event_name"):
            source, fields = "a schedule", _SCHEDULE_PAYLOAD
        elif (kind := next(filter(trigger.config.has, catalog.triggers), None)) is not None:
            if (declared := _declared_by(trigger, catalog.triggers[kind])) is None:
                return Shape()
            source, fields = f"a {kind} trigger", declared
        elif (known := event_payload(trigger.config.at("event_name").value, catalog).names) is not None:
            source, fields = f"'{trigger.config.value['event_name']}'", tuple(known)
        else:
            return Shape()
        sources[source] = None
        names.update(dict.fromkeys(fields))
    return Shape(f"in the payload of {' or '.join(sources)}", names)


def _declared_by(trigger: Draft, kind: TriggerKind) -> tuple[str, ...] | None:
    if kind.payload_setting:
        declared = trigger.config.at(kind.name, kind.payload_setting).value or {}
        return tuple(declared) if isinstance(declared, dict) else None
    return None if kind.payload is None else grammar.names(kind.payload)


def event_payload(event_name: object, catalog: Catalog) -> Shape:
    event = catalog.events.get(event_name) if isinstance(event_name, str) else None
    return (
        Shape(f"in the payload of '{event.name}'", grammar.names(event.payload))
        if event and not event.is_open
        else Shape()
    )


def inputs_of(draft: Draft) -> Shape:
    if draft.kind is None:
        return Shape()
    names = [field.name for field in draft.kind.parameters if not isinstance(field, grammar.Setting)]
    return Shape(f"an input of '{draft.key}'", names)


def outputs_of(draft: Draft) -> Shape:
    if isinstance(draft.kind, Action) and not draft.kind.open_outputs:
        names = (*grammar.names(draft.kind.outputs), *_ACTION_OUTPUTS)
    elif draft.control and draft.control.outputs is not None:
        names = draft.control.outputs
    else:
        return Shape()
    return Shape(f"an output of '{draft.key}'", dict.fromkeys((*names, "error")))
