"""Moving waiting runs to a new version."""

from msgspec import Struct

from ensue.automations import moving
from ensue.automations.moving import MoveReport
from ensue.core.access import Permission
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("runs")


class MoveRequest(Struct, forbid_unknown_fields=True):
    version: int | None = None  # as previewed; refused if another has become active since


@router.get("/automations/{name}/move", Permission.READ, by_location=True)
async def preview_move(caller: Door, name: str) -> MoveReport:
    """How many live runs of earlier versions could go on in the active one, and why the others cannot."""
    return await moving.move(caller.engine, caller.actor, name, None, preview=True)


@router.post("/automations/{name}/move", Permission.MANAGE_AUTOMATIONS, body=MoveRequest, by_location=True)
async def move_runs(caller: Door, name: str) -> MoveReport:
    """Move those that can. It commits a few at a time, so asking again finishes a move that was cut short."""
    wanted = await caller.body(MoveRequest)
    return await moving.move(caller.engine, caller.actor, name, wanted.version, preview=False)
