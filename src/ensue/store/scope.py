"""A transaction's scope: the locations whose rows it may see and change. It binds every table with a `location_id`."""

from functools import cache

from ensue.store.schema import Row

# None is the whole workspace. Under any other scope, a row with no location is the workspace's, and hidden.
Scope = frozenset[str] | None


class OutOfScope(Exception):
    """A write would have left the scope, or landed on a row outside it."""


def of_location(location_id: str | None) -> Scope:
    return None if location_id is None else frozenset({location_id})


def only_location(scope: Scope) -> str | None:
    return next(iter(scope)) if scope and len(scope) == 1 else None


@cache
def is_located(row_type: type[Row]) -> bool:
    return "location_id" in row_type.__struct_fields__


def holds(scope: Scope, row: Row) -> bool:
    return scope is None or getattr(row, "location_id", None) in scope


def describe(scope: Scope) -> str:
    names = ", ".join(f"'{name}'" for name in sorted(scope or ()))
    return f"the location {names}" if only_location(scope) else f"the locations {names or '(none)'}"
