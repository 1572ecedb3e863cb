"""The catalog as a Markdown page."""

from collections.abc import Iterable, Iterator

from ensue.catalog.declarations import Catalog
from ensue.catalog.fields import Field
from ensue.language.jsoncodec import dumps


def reference(catalog: Catalog) -> str:
    return "\n\n".join(_blocks(catalog))


def _blocks(catalog: Catalog) -> Iterator[str]:
    yield "# Reference"
    yield "Printed by `ensue reference`. [Actions](actions.md) explains how they behave."
    yield "## Actions"
    for action in catalog.actions.values():
        yield f"### {action.name}"
        one = "exactly one" if action.only_one else "one"
        needs = "".join(f" It needs {one} of {', '.join(f'`{name}`' for name in names)}." for names in action.one_of)
        yield f"{action.description}{needs} Kind: `{action.kind}`."
        yield from _table("Parameter", action.parameters)
        yield from _table("Output", action.outputs)
    yield "## Triggers"
    for trigger in catalog.triggers.values():
        yield from (f"### {trigger.name}", trigger.description, *_table("Setting", trigger.settings))
        yield from _table("Payload", trigger.payload or ())
    if catalog.events:
        yield "## Events"
    for event in catalog.events.values():
        yield from (f"### {event.name}", event.description, *_table("Field", event.payload))
    yield "## Records"
    for record in catalog.records.values():
        yield from (f"### {record.name}", record.description, *_table("Field", record.fields))
        yield from _table("Worked out", record.computed)
    yield "## Connections"
    for kind in catalog.connections.values():
        yield from (f"### {kind.name}", kind.description, *_table("Setting", kind.settings))


def _table(heading: str, fields: Iterable[Field]) -> Iterator[str]:
    if rows := [f"| `{field.name}` | {field.type} | {_notes(field)} |" for field in fields]:
        yield "\n".join([f"| {heading} | Type | Notes |", "|---|---|---|", *rows])


def _notes(field: Field) -> str:
    notes = (
        field.required and "Required.",
        field.description,
        field.choices and f"One of {', '.join(field.choices)}.",
        field.default is not None and f"Default: `{dumps(field.default)}`.",
        field.merge_tags and "Takes merge tags.",
    )
    return " ".join(note for note in notes if isinstance(note, str) and note)
