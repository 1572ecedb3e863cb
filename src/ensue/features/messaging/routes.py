"""Messaging's routes."""

from ensue.core.access import Permission
from ensue.features.messaging import messages
from ensue.features.messaging.messages import MessageStatus, MessageView
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("messages")


@router.get("/messages", Permission.READ)
async def list_messages(caller: Door, paging: Paged, status: MessageStatus | None = None) -> Page[MessageView]:
    """Emails, newest first. `status=test_inbox` is the test inbox: mail that was not delivered."""
    return await caller.read(messages.messages, paging, status)
