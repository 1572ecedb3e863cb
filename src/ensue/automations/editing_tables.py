"""The tables of work on an automation that is not a version."""

from ensue.store.schema import Row, index, stored_as


@stored_as(
    "comments",
    "workspace_id automation_id id",
    index("comments_by_status", "workspace_id automation_id status id"),
    wide=True,
)
class Comment(Row):
    workspace_id: int
    automation_id: str
    id: str
    step: str
    text: str
    author: str
    version: int  # the one that it was made on
    created_at: int
    status: str = "open"  # or resolved
    resolved_by: str | None = None
    resolved_at: int | None = None
    resolved_version: int | None = None
    note: str | None = None


@stored_as("working_drafts", "workspace_id owner name", wide=True)
class WorkingDraft(Row):
    """One person's or key's unsaved edits. Unlike a version, it may have any problem."""

    workspace_id: int
    owner: str
    name: str
    document: str
    based_on: int  # the latest version when it was begun, or 0
    updated_at: int
