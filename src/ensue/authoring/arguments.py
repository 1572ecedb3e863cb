"""A tool's arguments are declared once, as a Struct, which gives both their schema and their check."""

import re
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from ensue.core.errors import Invalid

PRINTABLE = r"^[^\x00-\x1f]*$"

Word = Annotated[str, Meta(min_length=1, max_length=320, pattern=PRINTABLE)]
Name = Annotated[Word, Meta(description="The automation's name.")]
Cursor = Annotated[str | None, Meta(description="The `next` of the page before.")]


class Arguments(Struct, forbid_unknown_fields=True):
    pass


A = TypeVar("A", bound=Arguments)


def read_arguments(model: type[A], given: Any) -> A:
    try:
        return msgspec.convert(given, model)
    except msgspec.ValidationError as error:
        hint = _what_fits(schema_of(model), str(error).partition(" - at `$")[2])
        raise Invalid(f"The arguments are not valid: {str(error)[:500]}. {hint}.") from error


def _what_fits(shape: dict[str, Any], path: str) -> str:
    """The choices or fields of the innermost part along the path that has any."""
    hint = f"This tool takes: {', '.join(shape['properties'])}"
    for name in re.findall(r"\.(\w+)", path):
        shape = shape.get("properties", {}).get(name, {})
        shape = shape.get("anyOf", [shape])[0]
        shape = shape.get("items", shape)
        if options := shape.get("enum") or shape.get("properties"):
            hint = f"'{name}' takes: {', '.join(options)}"
    return hint


def schema_of(model: type[Arguments]) -> dict[str, Any]:
    """With no `$ref`, which not every client follows."""
    [top], shapes = msgspec.json.schema_components([model], ref_template="{name}")

    def inlined(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(inlined, part))
        if not isinstance(part, dict):
            return part
        shape = shapes[part["$ref"]] | part if "$ref" in part else part
        return {name: inlined(value) for name, value in shape.items() if name not in ("$ref", "title")}

    schema: dict[str, Any] = inlined(top)
    return schema
