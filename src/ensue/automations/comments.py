"""Comments on a step: requests for a change, which a later version resolves."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ensue.automations import lifecycle
from ensue.automations.editing_tables import Comment
from ensue.catalog.fields import describe
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.definition.outline import read_outline
from ensue.definition.places import Place
from ensue.definition.source import Source
from ensue.language.errors import suggest
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

CommentStatus = Literal["open", "resolved"]
Remark = Annotated[str, Meta(max_length=4000, pattern=r"^[^\x00]*$")]


class NewComment(Struct, forbid_unknown_fields=True):
    step: Annotated[str, Meta(max_length=100)]
    text: Remark
    version: int | None = None  # the one that is being looked at; the latest by default


class Resolution(Struct, forbid_unknown_fields=True):
    version: int | None = None  # the one that makes the change, if any does
    note: Remark | None = None


class CommentView(Struct):
    id: str
    step: str
    text: str
    author: str
    version: int
    created_at: str
    status: str
    resolved_by: str | None
    resolved_at: str | None
    resolved_version: int | None
    note: str | None


def add(tx: Transaction, actor: Actor, name: str, new: NewComment) -> CommentView:
    automation = lifecycle.find(tx, actor, name)
    version = lifecycle.find_version(tx, automation, new.version)
    keys = read_outline(Place(Source(loads_stored(version.document)), []).at("steps"), tx.catalog).by_key
    if new.step not in keys:
        raise Invalid(f"Version {version.number} has no step {describe(new.step)}.{suggest(new.step, keys)}")
    if not new.text.strip():
        raise Invalid("'text' is empty.")
    which = actor.workspace_id, automation.id, new_id("cmt")
    row = Comment(*which, new.step, new.text, actor.label or actor.name, version.number, tx.now)
    tx.insert([row])
    return _view(row)


def listed(tx: Transaction, actor: Actor, name: str, paging: Paging, status: CommentStatus | None) -> Page[CommentView]:
    ours: dict[str, Any] = {"workspace_id": actor.workspace_id, "automation_id": lifecycle.find(tx, actor, name).id}
    return page(tx, Comment, ("id",), paging, ascending=True, status=status, **ours).map(_view)


def resolve(tx: Transaction, actor: Actor, name: str, comment_id: str, how: Resolution) -> CommentView:
    automation = lifecycle.find(tx, actor, name)
    row = tx.get(Comment, actor.workspace_id, automation.id, comment_id, lock="wait")
    if row is None:
        raise NotFound(f"'{automation.name}' has no comment {describe(comment_id)}.")
    if row.status != "open":
        raise WrongState(f"The comment '{row.id}' was resolved already, by {row.resolved_by}.")
    if how.version is not None:
        lifecycle.find_version(tx, automation, how.version)
    row.status, row.resolved_by, row.resolved_at = "resolved", actor.label or actor.name, tx.now
    row.resolved_version, row.note = how.version, how.note
    tx.upsert([row])
    return _view(row)


def _view(row: Comment) -> CommentView:
    made = row.id, row.step, row.text, row.author, row.version, format_instant(row.created_at)
    resolved_at = None if row.resolved_at is None else format_instant(row.resolved_at)
    return CommentView(*made, row.status, row.resolved_by, resolved_at, row.resolved_version, row.note)
