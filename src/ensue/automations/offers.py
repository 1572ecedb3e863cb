"""The references to offer at a place in a draft. The compiler's own check decides which of them can be read."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from msgspec import Struct

from ensue.automations.samples import example
from ensue.catalog.declarations import Action, Catalog
from ensue.catalog.fields import Field, FieldType
from ensue.catalog.record_fields import CONTACT_DETAILS
from ensue.core.subjects import ACCOUNT_FIELDS, CONTACT_FIELDS, LOCATION_FIELDS
from ensue.definition.controls import CONDITION_STEP, DO_UNTIL, SET_VARIABLE
from ensue.definition.order import Order
from ensue.definition.outline import Draft, read_outline
from ensue.definition.places import Place
from ensue.definition.plan import EMAIL_FIELDS, RECORD_NAMES
from ensue.definition.references import check_references
from ensue.definition.scopes import Scope, event_payload, outputs_of, payload_of
from ensue.definition.source import Source
from ensue.definition.subroutines import read_inputs
from ensue.definition.typed_rules import operators_for
from ensue.definition.wiring import wire
from ensue.language.expressions import Reference
from ensue.language.jsoncodec import dumps
from ensue.language.rules import OPERATORS

_Candidate = tuple[str, tuple[str, ...], Field]  # its origin, the path to what holds it, and the field

_SUBJECTS = {"contact": CONTACT_FIELDS, "account": ACCOUNT_FIELDS, "location": LOCATION_FIELDS}
_ONLY_WRITTEN = ("billing", "billing_email")
_TEXT_OPERATORS = tuple(name for name in OPERATORS if name not in ("gt", "gte", "lt", "lte"))
_CONTROL_OUTPUTS: dict[str, FieldType] = {
    **dict.fromkeys(("result", "received", "approved", "satisfied", "skipped", "outcome_unknown"), "boolean"),
    **dict.fromkeys(("count", "index", "iterations", "total", "succeeded", "failed", "pending"), "integer"),
    **dict.fromkeys(("items", "results", "absent"), "array"),
}


class Offer(Struct):
    expression: str  # as written within {{ }}
    path: str  # as a rule's field
    origin: str  # trigger, event, record, step, loop, variable, link or email
    owner: str  # the step's key or the record's kind
    name: str
    type: FieldType
    description: str
    choices: tuple[str, ...]
    operators: tuple[str, ...]
    example: Any


def offers(source: Source, catalog: Catalog, key: str | None, arriving: str | None = None) -> list[Offer]:
    """With no key, for `exit_on`. `arriving` names the event whose condition is being written."""
    document = Place(source, [])
    outline = read_outline(document.at("steps"), catalog)
    order = Order.of(wire(outline, document.at("connections")))
    payload, draft = payload_of(outline.triggers, catalog), outline.by_key.get(key or "")
    scope = Scope(outline, catalog, payload, payload, stepless="'exit_on'")
    triggers = outline.triggers
    if draft and draft.is_trigger:
        scope, triggers = scope.of_trigger(draft), [draft]
    elif draft:
        scope = replace(scope, stepless=None, email=draft.kind is CONDITION_STEP)
        scope = scope.of_until(draft, order) if draft.kind is DO_UNTIL else scope.of_step(draft, order)
    fields = [field for trigger in triggers for field in _payload(trigger, catalog)]
    candidates: list[_Candidate] = []
    if arriving:
        scope = replace(scope, event=event_payload(arriving, catalog))
        event = catalog.events.get(arriving)
        candidates += [("event", ("event",), field) for field in (event.payload if event else ())]
    if not triggers:
        scope = replace(scope, payload=replace(payload, names=None))
        candidates += [("trigger", ("inputs",), field) for field in read_inputs(document.at("inputs")) or ()]
    candidates += [("trigger", ("trigger",), field) for field in fields]
    candidates += [*_of_steps(scope), *_of_records(catalog, fields)]
    found = {(*holder, field.name): (origin, field) for origin, holder, field in candidates}
    return [_offer(path, *found[path]) for path in found if _is_readable(path, scope)]


def _payload(trigger: Draft, catalog: Catalog) -> tuple[Field, ...]:
    if event := catalog.events.get(str(trigger.config.at("event_name").value)):
        return event.payload
    asked = trigger.config.at("form", "fields").entries("'fields'")
    names = [str(each.at("name").value) for each in asked if each.has("name")]
    return tuple(Field(name, "any") for name in names or payload_of([trigger], catalog).names or ())


def _of_steps(scope: Scope) -> Iterator[_Candidate]:
    yield from (("loop", (), field) for field in (Field("item", "any"), Field("index", "integer")) if scope.inside)
    yield from (("email", ("email",), Field(name, "boolean")) for name in EMAIL_FIELDS)
    for draft in scope.outline.drafts:
        if not draft.key or draft.is_trigger or scope.stepless:
            continue
        if draft.control:
            yield "link", ("links",), Field(draft.key)
        if not scope.readable & draft.bit:
            continue
        if draft.kind is SET_VARIABLE and draft.config.has("name"):
            yield "variable", ("vars",), Field(str(draft.config.value["name"]), "any")
        declared = {field.name: field for field in draft.kind.outputs} if isinstance(draft.kind, Action) else {}
        holder = (draft.key, "outputs") if draft.key.isidentifier() else ("steps", draft.key, "output")
        for name in outputs_of(draft).names or (*declared, "error"):
            yield "step", holder, declared.get(name) or Field(name, _CONTROL_OUTPUTS.get(name, "any"))


def _of_records(catalog: Catalog, payload: list[Field]) -> Iterator[_Candidate]:
    """A run has a record only where its trigger names one, though reading another is no error."""
    named = {field.name.casefold() for field in payload}
    for name in RECORD_NAMES:
        if name in _SUBJECTS:
            fields = tuple(field for field in _SUBJECTS[name] if field.name not in _ONLY_WRITTEN)
        elif name in catalog.records and (f"{name}id" in named or not payload):
            fields = (*catalog.records[name].fields, *catalog.records[name].computed)
            fields = tuple(field for field in fields if field not in CONTACT_DETAILS)
        else:
            continue
        # Their descriptions are about writing them.
        yield from (("record", (name,), replace(field, description="")) for field in fields)


def _is_readable(path: tuple[str, ...], scope: Scope) -> bool:
    place = Place(Source(None), [])
    check_references([Reference(path, True)], scope, place)
    return not place.problems


def _offer(path: tuple[str, ...], origin: str, field: Field) -> Offer:
    written = path[0] + "".join(f".{name}" if name.isidentifier() else f"[{dumps(name)}]" for name in path[1:])
    is_date = field.name.endswith(("At", "Date", "End", "Start"))
    operators = operators_for(field) or (_TEXT_OPERATORS if field.type == "string" and not is_date else OPERATORS)
    owner = path[1] if path[0] == "steps" else path[0]
    about = field.name, field.type, field.description, field.choices
    return Offer(written, ".".join(path), origin, owner, *about, operators, example(field))
