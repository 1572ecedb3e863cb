"""The tape: a scratch file of all that is replayed and all that came of it. It does the sorting, so memory is flat."""

import sqlite3
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ensue.core.events import NewEvent
from ensue.language.jsoncodec import dumps

_SCHEMA = """
CREATE TABLE timeline (at INTEGER, is_event INTEGER, event_id TEXT UNIQUE, item TEXT);
CREATE INDEX timeline_by_time ON timeline (at, is_event);
CREATE TABLE own_runs (id TEXT PRIMARY KEY, origin TEXT) WITHOUT ROWID;
CREATE TABLE calls (place TEXT, call TEXT);
CREATE INDEX calls_by_place ON calls (place);
CREATE TABLE spans (run_id TEXT, started_at INTEGER, finished_at INTEGER, is_read INTEGER);
CREATE INDEX spans_by_run ON spans (run_id, finished_at);
CREATE TABLE results (run_id TEXT, at INTEGER, change TEXT);
CREATE INDEX results_by_run ON results (run_id, at);
CREATE TABLE deeds (customer TEXT, kind TEXT, step TEXT, is_draft INTEGER, at INTEGER, content INTEGER);
"""


class Change(Struct, tag=True, array_like=True):
    """One revision of a record."""

    kind: str
    id: str
    location_id: str | None
    before: str | None
    after: str
    is_own: bool = False  # a call of the automation's own made it, so its events are not on the timeline


class LateRow(Struct, tag=True, array_like=True):
    """A row, such as an opt-out, that was written during the period."""

    table: str
    values: list[Any]


class Arrival(Struct, tag=True, array_like=True):
    event: NewEvent


class Try(Struct, array_like=True):
    outcome: str
    started_at: int
    finished_at: int
    error: str | None
    status: int | None
    was_asked_to_wait: bool


class RecordedCall(Struct, array_like=True):
    run_id: str
    inputs: int  # their fingerprint
    facts: dict[str, Any]  # what the request held beyond its step's inputs
    outputs: str | None
    tries: list[Try]
    marks: list[str | None] | None = None  # how its mail fared


Item = Change | LateRow | Arrival
_decode_item = msgspec.json.Decoder(Item, float_hook=Decimal).decode
_decode_call = msgspec.json.Decoder(RecordedCall, float_hook=Decimal).decode


class Tape:
    def __init__(self, file: Path) -> None:
        is_new = not file.exists()
        self.db = sqlite3.connect(file)
        self.db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + _SCHEMA * is_new)

    def close(self) -> None:
        self.db.close()

    def add(self, at: int, item: Item) -> bool:
        """False for an event whose id is on the tape already."""
        event_id = item.event.id if isinstance(item, Arrival) else None
        row = at, event_id is not None, event_id, dumps(item)
        return self.db.execute("INSERT OR IGNORE INTO timeline VALUES (?, ?, ?, ?)", row).rowcount == 1

    def items(self) -> Iterator[tuple[int, Item]]:
        """Within an instant records come first, since an event follows the change that it tells of."""
        for at, item in self.db.execute("SELECT at, item FROM timeline ORDER BY at, is_event, rowid"):
            yield at, _decode_item(item)

    def extent(self) -> tuple[int, int | None, int | None]:
        """How many events there are, and the times of the first and the last."""
        count, first, last = self.db.execute(
            "SELECT count(*), min(at), max(at) FROM timeline WHERE is_event"
        ).fetchone()
        return count, first, last

    def add_own_run(self, run_id: str, origin: str) -> None:
        self.db.execute("INSERT INTO own_runs VALUES (?, ?)", (run_id, origin))

    def origin_of(self, run_id: str | None) -> str | None:
        """For a recorded run that the replay makes again: the event that it goes back to."""
        row = run_id and self.db.execute("SELECT origin FROM own_runs WHERE id = ?", (run_id,)).fetchone()
        return row[0] if row else None

    def add_call(self, place: str, call: RecordedCall) -> None:
        self.db.execute("INSERT INTO calls VALUES (?, ?)", (place, dumps(call)))

    def calls(self, place: str) -> Iterator[RecordedCall]:
        return (_decode_call(call) for (call,) in self.db.execute("SELECT call FROM calls WHERE place = ?", (place,)))

    def add_span(self, run_id: str, attempt: Try, *, is_read: bool) -> None:
        """A call that may have written records: what it read, or else what it brought about."""
        self.db.execute(
            "INSERT INTO spans VALUES (?, ?, ?, ?)", (run_id, attempt.started_at, attempt.finished_at, is_read)
        )

    def was_reading(self, run_id: str, at: int) -> bool | None:
        """None where the run was making no such call."""
        query = "SELECT min(is_read) FROM spans WHERE run_id = ?1 AND finished_at >= ?2 AND started_at <= ?2"
        (found,) = self.db.execute(query, (run_id, at)).fetchone()
        return None if found is None else bool(found)

    def add_result(self, run_id: str, at: int, change: Change) -> None:
        self.db.execute("INSERT INTO results VALUES (?, ?, ?)", (run_id, at, dumps(change)))

    def has_results(self) -> bool:
        return self.db.execute("SELECT 1 FROM results").fetchone() is not None

    def results(self, run_id: str, attempt: Try) -> list[Change]:
        query = "SELECT change FROM results WHERE run_id = ? AND at BETWEEN ? AND ? ORDER BY at, rowid"
        rows = self.db.execute(query, (run_id, attempt.started_at, attempt.finished_at))
        return [msgspec.json.decode(change, type=Change) for (change,) in rows]

    def add_deeds(self, deeds: Iterable[tuple[str, str, str, bool, int, int]]) -> None:
        self.db.executemany("INSERT INTO deeds VALUES (?, ?, ?, ?, ?, ?)", deeds)

    def take_deeds_from(self, file: Path) -> None:
        self.db.commit()
        self.db.execute("ATTACH ? AS other", (str(file),))
        self.db.execute("INSERT INTO deeds SELECT * FROM other.deeds")
