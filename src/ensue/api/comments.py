"""Comments on an automation's steps."""

from ensue.automations import comments
from ensue.automations.comments import CommentStatus, CommentView, NewComment, Resolution
from ensue.core.access import Permission
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("comments")

_PATH = "/automations/{name}/comments"
_EDIT = Permission.MANAGE_AUTOMATIONS


@router.get(_PATH, Permission.READ, by_location=True)
async def list_comments(
    caller: Door, name: str, paging: Paged, status: CommentStatus | None = None
) -> Page[CommentView]:
    """Oldest first."""
    return await caller.read(comments.listed, name, paging, status)


@router.post(_PATH, _EDIT, status=201, body=NewComment, by_location=True)
async def add_comment(caller: Door, name: str) -> CommentView:
    """Ask for a change to a step of a version, by default the latest."""
    return await caller.write(comments.add, name, await caller.body(NewComment))


@router.post(_PATH + "/{comment_id}/resolve", _EDIT, body=Resolution, by_location=True)
async def resolve_comment(caller: Door, name: str, comment_id: str) -> CommentView:
    """`version` is the one that makes the change, if any does."""
    return await caller.write(comments.resolve, name, comment_id, await caller.body(Resolution))
