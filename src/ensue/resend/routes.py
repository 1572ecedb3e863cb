"""The native route that `ensue import resend` writes through. Resend's own routes are in `api`."""

import msgspec

from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.resend.moving import intake
from ensue.resend.moving.intake import Kind, Taken
from ensue.resend.wire import Json
from ensue.routing.caller import MEGABYTE, Door
from ensue.routing.router import Router

router = Router("moving")

_MAX_ITEMS = 100


@router.post("/moving/resend/{kind}", Permission.MANAGE_AUTOMATIONS, body=list[Json])
async def take_from_resend(caller: Door, kind: Kind) -> Taken:
    """Take in up to 100 items of one kind, as Resend's API gives them. This triggers nothing, and undoes no opt-out."""
    try:
        items = msgspec.convert(await caller.batch(10 * MEGABYTE), list[Json])
    except msgspec.ValidationError as error:
        raise Invalid(f"The batch is not valid: {error}") from error
    if len(items) > _MAX_ITEMS:
        raise Invalid(f"The batch has {len(items):,} items; the limit is {_MAX_ITEMS}.")
    return await caller.write(intake.take, caller.services, kind, items)
