"""Fixed statistics for SQLite's planner, so that a query's plan is the same at any size.

Without any, it takes a workspace to have ten rows, and walks a whole table by its key to find one customer's.
ANALYZE would describe the tables only as they stood when it last ran.
"""

from itertools import accumulate

from sqlalchemy import Connection

_TABLES = (
    *("runs", "events", "decisions", "messages", "records", "audit_entries", "alerts", "lookup_entries"),
    *("suppressions", "sync_conflicts", "sync_pending", "comments", "memberships", "variants"),
)
_ROWS = 1_000_000
# How many values a column has. One that is not named here picks out a few rows.
_VALUES = {"workspace_id": 1, "kind": 5, "status": 50, "outcome": 10, "automation_id": 20, "name": 20}
_VALUES |= {"operation": 50, "actor_id": 10, "actor_name": 10, "location_id": 10, "origin": 4}
_VALUES |= {"table_name": 5, "scope": 4, "sync_id": 2, "side": 2, "segment_id": 10}
_MANY = 200_000
# Partial indexes that would otherwise tie with a whole one.
_SPARSE = dict.fromkeys(("sync_pending_problems", "alerts_standing", "runs_skipped"), 1000)

_INDEXES = 'SELECT name, "unique" FROM pragma_index_list(?)'
_COLUMNS = "SELECT name FROM pragma_index_info(?) ORDER BY seqno"


def describe_tables(connection: Connection) -> None:
    run = connection.exec_driver_sql
    wanted = set()
    for table in _TABLES:
        is_own_key = "WITHOUT ROWID" in run("SELECT sql FROM sqlite_master WHERE name = ?", (table,)).scalar_one()
        for index, is_unique in run(_INDEXES, (table,)).all():
            values = [_VALUES.get(column, _MANY) for column in run(_COLUMNS, (index,)).scalars()]
            total = _SPARSE.get(index, _ROWS)
            rows = list(accumulate(values, lambda left, count: max(1, left // count), initial=total))
            rows[-1] = 1 if is_unique else rows[-1]
            name = table if is_own_key and index.startswith("sqlite_autoindex") else index
            wanted.add((table, name, " ".join(map(str, rows))))
    has_table = run("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'").first()
    if has_table and set(map(tuple, run("SELECT * FROM sqlite_stat1"))) == wanted:
        return
    run("ANALYZE sqlite_master")  # makes the table of statistics, and afterwards reloads it
    run("DELETE FROM sqlite_stat1")
    run("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", sorted(wanted))
    run("ANALYZE sqlite_master")
