"""The limits, and what has counted against them. What a brake holds is in the effects' own due rows."""

from ensue.store.schema import Row, index, stored_as


@stored_as("brakes", "workspace_id kind automation_id")
class Brake(Row):
    workspace_id: int
    kind: str
    automation_id: str  # empty for the whole workspace
    most: int | None  # None where a default has been removed
    per: str


@stored_as(
    "brake_counts",
    "workspace_id run_id step path",
    index("brake_counts_by_kind", "workspace_id kind at"),
    index("brake_counts_by_automation", "workspace_id kind automation_id at"),
)
class Counted(Row):
    """An effect whose first attempt was made while some brake applied to it."""

    workspace_id: int
    run_id: str
    step: str
    path: str
    kind: str
    automation_id: str
    at: int
