"""Limits past which effects wait for a person."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from ensue.automations.brakes import held, limits
from ensue.automations.brakes.held import Decided, Verdict
from ensue.automations.brakes.limits import BrakeView
from ensue.automations.kinds import Kind
from ensue.automations.upcoming.entries import Entry
from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("brakes")


class BrakeSetting(Struct, forbid_unknown_fields=True):
    limit: int
    per: str = "1 hour"
    automation: str | None = None


class HeldChoice(Struct, forbid_unknown_fields=True):
    """Either all that one brake holds, or these `ids`."""

    kind: Kind | None = None
    automation: str | None = None
    ids: Annotated[list[str], Meta(min_length=1, max_length=1000)] | None = None


@router.get("/brakes", Permission.READ)
async def list_brakes(caller: Door) -> Page[BrakeView]:
    return await caller.read(limits.brakes)


@router.get("/brakes/held", Permission.READ)
async def list_held(caller: Door, paging: Paged, kind: Kind | None = None) -> Page[Entry]:
    return await caller.read(held.held, caller.services.catalog, paging, kind)


@router.put("/brakes/{kind}", Permission.MANAGE_AUTOMATIONS, body=BrakeSetting)
async def set_brake(caller: Door, kind: Kind) -> BrakeView:
    """Raising a limit releases nothing."""
    return await caller.write(limits.save, {"kind": kind, **asdict(await caller.body(BrakeSetting))})


@router.delete("/brakes/{kind}", Permission.MANAGE_AUTOMATIONS)
async def remove_brake(caller: Door, kind: Kind, automation: str | None = None) -> BrakeView:
    return await caller.write(limits.remove, kind, automation)


@router.post("/brakes/held/{action}", Permission.MANAGE_AUTOMATIONS, body=HeldChoice)
async def decide_held(caller: Door, action: Verdict) -> Decided:
    """Release or discard. It commits a chunk at a time, so asking again finishes one that was cut short."""
    choice = await caller.body(HeldChoice)
    if choice.ids and not (choice.kind or choice.automation):
        return await held.decide_chosen(caller.engine, caller.actor, action, choice.ids)
    if choice.kind and not choice.ids:
        return await held.decide_all(caller.engine, caller.actor, action, choice.kind, choice.automation)
    raise Invalid("Give either 'ids', or the brake's 'kind' and, if it has one, its 'automation'.")
