"""Single emails."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from ensue.core.access import Permission
from ensue.resend import PREFIX, emails, idempotency
from ensue.resend.emails import NewEmail
from ensue.resend.wire import Json, Windowed
from ensue.routing.caller import Caller, Door
from ensue.routing.router import Router

router = Router("resend", PREFIX)

Batch = Annotated[list[NewEmail], Meta(min_length=1, max_length=100)]


# Not `send_events`: a key that may only start what others wrote must not write mail of its own.
@router.post("/emails", Permission.MANAGE_AUTOMATIONS, body=NewEmail)
async def send_email(caller: Door) -> Json:
    """The answer comes once the email is committed. Its id is that of its run."""
    [sent] = await _send(caller, [await caller.body(NewEmail)])
    return sent


@router.post("/emails/batch", Permission.MANAGE_AUTOMATIONS, body=list[NewEmail])
async def send_emails(caller: Door) -> Json:
    """Up to 100 emails, accepted or refused whole."""
    return {"data": await _send(caller, await caller.body(Batch))}


@router.get("/emails", Permission.READ)
async def list_emails(caller: Door, window: Windowed) -> Json:
    return await caller.read(emails.listed, window)


@router.get("/emails/{email_id}", Permission.READ)
async def get_email(caller: Door, email_id: str) -> Json:
    return await caller.read(emails.detail, email_id)


async def _send(caller: Caller, wanted: list[NewEmail]) -> list[Json]:
    key = idempotency.key_of(caller)
    sender = await caller.read(emails.installed) or await caller.write(emails.install, caller.services)
    send = partial(emails.send, actor=caller.actor, sender=sender, emails=wanted, key=key)
    ids = await caller.engine.operate(send, shares=len(wanted) == 1)
    return [{"id": email_id} for email_id in ids]
