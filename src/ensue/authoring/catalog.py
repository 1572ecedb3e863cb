"""The tool that reads the catalog and the recipes: names by default, and the details of those that are asked for."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from ensue import recipes
from ensue.authoring import drafts
from ensue.authoring.arguments import Arguments, Word
from ensue.catalog.declarations import Catalog
from ensue.catalog.fields import Field
from ensue.core.errors import NotFound
from ensue.definition.controls import CONTROLS, step_kinds
from ensue.language.errors import suggest
from ensue.routing.caller import Acting

_SAID_OF_A_FIELD = ("required", "description", "default", "choices", "minimum", "maximum", "connection")
_LISTS_OF_FIELDS = ("parameters", "settings", "payload", "fields", "computed", "outputs")


class ReadCatalog(Arguments):
    names: Annotated[
        tuple[Word, ...], Meta(max_length=20, description="Steps, triggers, events, records, connections or recipes.")
    ] = ()


async def read_catalog(caller: Acting, given: ReadCatalog) -> dict[str, Any]:
    catalog = caller.services.catalog
    if not given.names:
        return await asyncio.to_thread(_brief, catalog)
    return await asyncio.to_thread(lambda: {name: _named(catalog, name) for name in given.names})


def _sections(catalog: Catalog) -> dict[str, Mapping[str, Any]]:
    return {
        "control_steps": CONTROLS | {"trigger": step_kinds(catalog)["trigger"]},
        "actions": catalog.actions,
        "triggers": catalog.triggers,
        "events": catalog.events,
        "records": catalog.records,
        "connections": catalog.connections,
    }


@cache
def _recipes() -> dict[str, str]:
    return {name: recipes.description(name) for name in recipes.names()}


def _brief(catalog: Catalog) -> dict[str, Any]:
    brief: dict[str, Any] = {"syntax": Path(__file__).with_name("syntax.md").read_text("utf-8")}
    for section, entries in _sections(catalog).items():
        brief[section] = {name: entry.description.partition(". ")[0] for name, entry in entries.items()}
    return brief | {"recipes": _recipes()}


def _named(catalog: Catalog, name: str) -> list[dict[str, Any]]:
    """A name may be in several sections."""
    sections = _sections(catalog)
    found = [{"in": section, **dict(_details(each[name]))} for section, each in sections.items() if name in each]
    if name in recipes.names():
        document, scenario = drafts.recipe(name)
        scenario["automations"] = [
            Path(each).stem if isinstance(each, str) else each for each in scenario["automations"]
        ]
        found.append({"in": "recipes", "document": document, "scenario": scenario})
    if not found:
        known = [*(each for entries in sections.values() for each in entries), *recipes.names()]
        raise NotFound(f"The catalog has no '{name}'.{suggest(name, known)} Call this with no names for the list.")
    return found


def _details(entry: Any) -> Iterator[tuple[str, Any]]:
    for name, value in ((each.name, getattr(entry, each.name)) for each in fields(entry)):
        if value and name in _LISTS_OF_FIELDS:
            yield name, _fields(value) if isinstance(value[0], Field) else value
        elif value and name == "arms":
            yield name, [arm.name for arm in value]
        elif value and name == "offset":
            yield "trigger_setting", value.setting
        elif value and name in ("description", "one_of", "only_one", "body", "instead"):
            yield name, value


def _fields(declared: Iterable[Field]) -> dict[str, Any]:
    return {
        field.name: {"type": field.type}
        | {name: value for name in _SAID_OF_A_FIELD if (value := getattr(field, name)) not in (None, False, "", ())}
        for field in declared
    }
