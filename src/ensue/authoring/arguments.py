"""A tool's arguments are declared once, as a Struct, which gives both their schema and their check."""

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
        takes = ", ".join(model.__struct_fields__)
        raise Invalid(f"The arguments are not valid: {str(error)[:500]}. This tool takes: {takes}.") from error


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
