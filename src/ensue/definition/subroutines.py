"""Reads what a subroutine declares that it takes."""

from ensue.catalog.fields import Field, describe
from ensue.definition import grammar
from ensue.definition.places import Place


def read_inputs(place: Place) -> tuple[Field, ...] | None:
    """The declared inputs, or None where there is no readable declaration."""
    if isinstance(place.value, dict):
        return tuple(_declared(name, place.at(name)) for name in place.value)
    if isinstance(place.value, list):
        return _named(place)
    if place.value is not None:
        place.report(f"'inputs' must be a list of names, or an object of names and types, not {describe(place.value)}")
    return None


def _named(place: Place) -> tuple[Field, ...] | None:
    fields: dict[str, Field] = {}
    readable = True
    for entry in place.entries("'inputs'"):
        if not isinstance(entry.value, str):
            entry.report(
                f"a list of 'inputs' holds names, not {describe(entry.value)}; for types, write {{name: type}}"
            )
            readable = False
        elif entry.value in fields:
            entry.report(f"the input {describe(entry.value)} is declared twice")
        else:
            fields[entry.value] = Field(entry.value, "any", required=True)
    return tuple(fields.values()) if readable else None


def _declared(name: str, place: Place) -> Field:
    if not isinstance(place.value, dict):
        is_type = place.value is not None and place.fits(Field(name, choices=grammar.FIELD_TYPES))
        return Field(name, place.value if is_type else "any", required=True)
    place.refuse_unknown(grammar.names(grammar.INPUT), f"the input {describe(name)}")
    required = place.read(grammar.INPUT_REQUIRED)
    field = Field(
        name,
        place.read(grammar.INPUT_TYPE) or "any",
        place.read(grammar.DESCRIPTION) or "",
        required="default" not in place.value if required is None else required,
        default=place.value.get("default"),
    )
    if field.default is not None and (problem := field.problem(field.default)):
        place.at("default").report(f"the default of {describe(name)} {problem}")
    return field
