"""From a document to its plan, or to every problem that it has."""

from dataclasses import replace
from threading import Condition

from cachetools import LRUCache, cached

from ensue.catalog.declarations import Catalog
from ensue.catalog.fields import Field, describe
from ensue.definition import grammar, locations
from ensue.definition.builders import build, item_of
from ensue.definition.config import Config
from ensue.definition.order import Order
from ensue.definition.outline import Outline, read_outline
from ensue.definition.places import Place
from ensue.definition.plan import Bulk, Listen, Plan, Trigger
from ensue.definition.positions import MAX_DOCUMENT_BYTES
from ensue.definition.problems import InvalidDocument
from ensue.definition.scopes import Scope, Shape, payload_of
from ensue.definition.source import Source
from ensue.definition.subroutines import read_inputs
from ensue.definition.values import read_listen, read_template
from ensue.definition.wiring import wire
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.language.templates import Template


def compile_document(source: Source, catalog: Catalog) -> Plan:
    """Compile a document, or raise `InvalidDocument` with all its problems in the order of their lines."""
    return _remembered(dumps(source.value), catalog, source)[1]


def compile_stored(text: str, catalog: Catalog) -> Plan:
    """The same for a document that `dumps` wrote."""
    return _remembered(text, catalog, Source(None))[1]


# Saving, turning on and running all ask for one document's plan, some of them on the writer thread.
@cached(
    LRUCache(2 * MAX_DOCUMENT_BYTES, getsizeof=lambda entry: entry[0]),
    key=lambda text, catalog, _: (text, catalog),
    condition=Condition(),
)
def _remembered(text: str, catalog: Catalog, origin: Source) -> tuple[int, Plan]:
    """The text's length, and its plan. `origin` gives only the file and lines of problems."""
    source = replace(origin, value=loads_stored(text))
    document = Place(source, [])
    if isinstance(source.value, dict):
        plan = _compile(document, catalog)
        if not document.problems:
            return len(text), plan
    else:
        found = "is empty" if source.value is None else f"is {describe(source.value)}"
        document.report(f"a document is an object with 'name' and 'steps', and this one {found}")
    raise InvalidDocument(sorted(dict.fromkeys(document.problems), key=lambda problem: problem.line or 0))


def _compile(document: Place, catalog: Catalog) -> Plan:
    """With problems, the plan that this gives is not fit to run."""
    excused = document.refuse_unknown(grammar.names(grammar.DOCUMENT), "a document")
    name = document.read(grammar.NAME, excused)
    document.read(grammar.DESCRIPTION)
    document.read(grammar.SCHEMA_ADDRESS)
    if document.at("steps").value in (None, []) and "steps" not in excused:
        document.at("steps").report("'steps' needs at least one step")

    outline = read_outline(document.at("steps"), catalog)
    # Under a misspelt name the steps or their order are unknown, and anything said about them would be noise.
    starts = [] if "connections" in excused else wire(outline, document.at("connections"))
    order = Order.of(starts)
    inputs = read_inputs(document.at("inputs"))
    payload = _payload(document, outline, inputs, catalog)
    scope = Scope(outline, catalog, payload, payload)

    steps = {draft.key: build(Config(draft, draft.kind, scope, order)) for draft in outline.drafts if draft.kind}
    steps |= {step.body: item_of(step) for step in steps.values() if isinstance(step, Bulk)}
    triggers = tuple(step for step in steps.values() if isinstance(step, Trigger))
    for trigger in triggers:
        for wanted in trigger.kind.outputs if trigger.kind else ():
            if not document.at("outputs").has(wanted):
                document.at("outputs").in_step(trigger.key).report(
                    f"this trigger needs '{wanted}' among the document's 'outputs'"
                )
    if (location := document.read(grammar.LOCATION)) is not None:
        locations.check_steps(outline, catalog)
    return Plan(
        name,
        steps,
        triggers,
        entry=starts[0].key if starts and not triggers else None,
        exit_on=_exits(document.at("exit_on"), replace(scope, stepless="'exit_on'")),
        inputs=inputs or (),
        outputs=_outputs(document, scope.of_end()) if outline.drafts else {},
        max_runs=document.read(grammar.MAX_CONCURRENT_RUNS),
        stores_data=document.read(grammar.STORE_DATA) is not False,
        location=location,
    )


def _payload(document: Place, outline: Outline, inputs: tuple[Field, ...] | None, catalog: Catalog) -> Shape:
    """What `trigger` reads: the payloads of the triggers, or a subroutine's inputs."""
    if not outline.triggers:
        return Shape() if inputs is None else Shape("an input of this subroutine", dict.fromkeys(grammar.names(inputs)))
    if inputs:
        document.at("inputs").report(
            "'inputs' is for a subroutine, which has no trigger; read the event as trigger.inputs"
        )
    return payload_of(outline.triggers, catalog)


def _exits(place: Place, scope: Scope) -> tuple[Listen, ...]:
    exits = []
    for entry in place.entries("'exit_on'"):
        if entry.is_object("an entry of 'exit_on'"):
            excused = entry.refuse_unknown(grammar.names(grammar.LISTEN), "'exit_on'")
            exits.append(read_listen(entry, entry.read(grammar.EVENT_NAME, excused), scope))
    return tuple(exits)


def _outputs(document: Place, scope: Scope) -> dict[str, Template]:
    names = document.read(grammar.OUTPUTS) or ()
    templates = {name: read_template(Field(name, "any"), document.at("outputs", name), scope) for name in names}
    return {name: template for name, template in templates.items() if template is not None}
