"""The catalog, for those who build forms from it."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from ensue.catalog.declarations import Action, Catalog, Event
from ensue.catalog.fields import Field, FieldType
from ensue.core.access import Permission
from ensue.definition import grammar
from ensue.definition.controls import CONTROLS, Control
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("catalog")


class CatalogField(Struct, omit_defaults=True):
    name: str
    type: FieldType
    description: str = ""
    required: bool = False
    default: Any = None
    choices: tuple[str, ...] = ()
    minimum: int | None = None
    maximum: int | None = None
    fixed: bool = False  # it cannot hold a reference
    secret: bool = False  # it is never read back
    connection: str | None = None  # it names a connection of this kind


class CatalogStep(Struct):
    name: str
    description: str
    area: str
    fields: list[CatalogField]
    one_of: tuple[tuple[str, ...], ...]
    arms: list[str]
    body: str | None
    by_location: bool


class CatalogEvent(Struct):
    name: str
    description: str
    fields: list[CatalogField]
    offset: str | None  # the trigger's setting that says on which day it is wanted
    record: str | None  # the kind of record that it is about


class CatalogKind(Struct):
    name: str
    description: str
    fields: list[CatalogField]


class CatalogRecord(CatalogKind):
    computed: list[CatalogField]


class CatalogView(Struct):
    actions: list[CatalogStep]
    controls: list[CatalogStep]
    triggers: list[CatalogKind]
    events: list[CatalogEvent]
    records: list[CatalogRecord]
    connections: list[CatalogKind]
    document: list[CatalogField]


@router.get("/catalog", Permission.READ, by_location=True)
async def get_catalog(caller: Door) -> CatalogView:
    """Every type of step, trigger, event, record and connection, with its fields."""
    catalog: Catalog = caller.services.catalog
    return CatalogView(
        list(map(_action, catalog.actions.values())),
        list(map(_control, CONTROLS.values())),
        [CatalogKind(k.name, k.description, _fields(k.settings, fixed=True)) for k in catalog.triggers.values()],
        list(map(_event, catalog.events.values())),
        [
            CatalogRecord(k.name, k.description, _fields(k.fields), _fields(k.computed))
            for k in catalog.records.values()
        ],
        [
            CatalogKind(k.name, k.description, [_field(f, secret=f.name not in k.shown) for f in k.settings])
            for k in catalog.connections.values()
        ],
        _fields(grammar.DOCUMENT),
    )


def _action(action: Action) -> CatalogStep:
    area, fields = action.handler.split(".")[2].partition(":")[0], _fields(action.parameters)
    return CatalogStep(action.name, action.description, area, fields, action.one_of, [], None, action.by_location)


def _control(control: Control) -> CatalogStep:
    arms, fields = [arm.name for arm in control.arms], _fields(control.parameters)
    return CatalogStep(control.name, control.description, "flow", fields, control.one_of, arms, control.body, True)


def _event(event: Event) -> CatalogEvent:
    offset = event.offset.setting if event.offset else None
    return CatalogEvent(event.name, event.description, _fields(event.payload), offset, event.record)


def _fields(fields: Iterable[Field], *, fixed: bool = False) -> list[CatalogField]:
    return [_field(field, fixed=fixed) for field in fields]


def _field(field: Field, *, fixed: bool = False, secret: bool = False) -> CatalogField:
    return CatalogField(
        field.name,
        field.type,
        field.description,
        field.required,
        field.default,
        field.choices,
        field.minimum,
        field.maximum,
        fixed or field.literal or isinstance(field, grammar.Setting),
        secret,
        field.connection,
    )
