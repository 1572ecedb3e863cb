"""A CSV or XLSX file as batches of records."""

import hashlib
import re
import sqlite3
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, BinaryIO

from msgspec import Struct

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid
from ensue.features.audience.transfer.cells import unguarded
from ensue.features.audience.transfer.headings import PROPERTY, Column
from ensue.features.audience.transfer.opening import open_sheet
from ensue.features.audience.transfer.results import MAX_BATCH_ROWS, RejectedRow, rejected_row
from ensue.features.audience.transfer.sheet import TOO_WIDE
from ensue.features.fieldwork.record_import import amounts
from ensue.features.fieldwork.record_import.columns import RecordHeadings
from ensue.features.fieldwork.record_import.results import Imported
from ensue.features.fieldwork.record_import.values import NOTHING, Values
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps

_PREVIEW_ROWS = 10
_SUMMARY = re.compile(r"((grand |sub[ -]?)?totals?|sum)( for .*)?:?", re.IGNORECASE)
_NOTE = re.compile(r"\s|^\W+$")  # several words, or a rule such as -----
_BATCH_CHARACTERS = 1024 * 1024
# What makes two rows without ids the same record. A status or a tag may change from one file to the next.
_IDENTIFYING = ("contactId", "email", "phone", "accountId", "jobId", "createdAt", "title", "description", "text")


class Entry(Struct):
    line: int
    record: dict[str, Any]


class Chunk(Struct):
    entries: list[Entry] = []
    rejections: list[RejectedRow] = []

    def all_rejections(self, result: Imported) -> list[RejectedRow]:
        """Those of the reader and those of the server, by line."""
        refused = ((self.entries[each.index], each.cause) for each in result.rejected)
        found = [rejected_row(entry.line, None, entry.record["id"], cause) for entry, cause in refused]
        return sorted(self.rejections + found, key=lambda row: row.line)


class Preview(Struct):
    header_line: int
    columns: list[Column]
    findings: list[str]
    rows: list[Entry]
    rejections: list[RejectedRow]


class RecordFile:
    def __init__(
        self,
        file: BinaryIO,
        headings: RecordHeadings,
        values: Values,
        *,
        defaults: Sequence[str] = (),
        encoding: str = "utf-8",
        sheet: str | None = None,
    ) -> None:
        """Reads the file through once, so one that is broken further down stores nothing."""
        self.sheet = open_sheet(file, headings, encoding, sheet)
        self.columns = headings.columns(self.sheet.header)
        self._kind, self._fields, self._values = headings.kind, headings.fields, values
        self._own = [(at, self._fields[c.target]) for at, c in enumerate(self.columns) if c.target in self._fields]
        self._properties = [
            (at, c.target.removeprefix(PROPERTY)) for at, c in enumerate(self.columns) if c.target.startswith(PROPERTY)
        ]
        targets = [column.target for column in self.columns]
        self._id_at = next((targets.index(name) for name in ("id", "number") if name in targets), None)
        self._amounts = [at for at, field in self._own if field.type == "decimal" and "currency" in self._fields]
        doubtful = [(at, field) for at, field in self._own if values.may_be_ambiguous(field)]
        for line, cells in self.sheet.body():
            for at, field in () if any(cells[len(targets) :]) else doubtful:
                if cells[at]:
                    values.notice(line, field, cells[at])
        self._defaults = dict(map(self._default, defaults))

    @property
    def findings(self) -> list[str]:
        return [found for each in (self._values.dates, self._values.marks) if (found := each.finding())]

    def preview(self) -> Preview:
        with closing(self._rows()) as every:
            rows = list(islice(every, _PREVIEW_ROWS))
        good, bad = [r for r in rows if isinstance(r, Entry)], [r for r in rows if isinstance(r, RejectedRow)]
        return Preview(self.sheet.header_line, self.columns, self.findings, good, bad)

    def chunks(self) -> Generator[Chunk, None, None]:
        chunk, size = Chunk(), 0
        for row in self._rows():
            chunk.entries.append(row) if isinstance(row, Entry) else chunk.rejections.append(row)
            size += len(dumps(row))
            if len(chunk.entries) + len(chunk.rejections) == MAX_BATCH_ROWS or size > _BATCH_CHARACTERS:
                yield chunk
                chunk, size = Chunk(), 0
        yield chunk

    def _default(self, entry: str) -> tuple[str, Any]:
        name, _, text = (part.strip() for part in entry.partition("="))
        if name not in self._fields or name == "id" or not text:
            hint = "" if name in self._fields else suggest(name[:100], self._fields)
            raise Invalid(f"A default is written FIELD=VALUE, such as currency=USD, not {describe(entry)}.{hint}")
        try:
            return name, self._values.read(self._fields[name], text)
        except Invalid as error:
            raise Invalid(f"The default {describe(entry)} is not valid. {error}") from None

    def _rows(self) -> Generator[Entry | RejectedRow, None, None]:
        """A repeated id would overwrite its first row at every import. The ids are kept on disk, for flat memory."""
        with closing(sqlite3.connect("")) as seen:
            seen.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, line INTEGER) WITHOUT ROWID")
            for line, cells in self.sheet.body():
                row = self._row(line, cells)
                if isinstance(row, Entry):
                    record_id = row.record["id"]
                    if not seen.execute("INSERT OR IGNORE INTO ids VALUES (?, ?)", (record_id, line)).rowcount:
                        [first] = seen.execute("SELECT line FROM ids WHERE id = ?", (record_id,)).fetchone()
                        row = rejected_row(line, None, record_id, f"Line {first} is the same {self._kind}.")
                yield row

    def _row(self, line: int, cells: list[str]) -> Entry | RejectedRow:
        if extra := next(filter(None, cells[len(self.columns) :]), None):
            return rejected_row(line, None, str(extra), TOO_WIDE)
        record, at = dict(self._defaults), 0
        try:
            for at, field in self._own:
                if cells[at] and (value := self._values.read(field, cells[at])) is not None:
                    record[field.name] = value
            for at in self._amounts:
                if cells[at] and record.get(self.columns[at].target) is not None:
                    _settle_currency(record, unguarded(cells[at]))
            if self._id_at is not None:
                at = self._id_at
                if not cells[at]:
                    raise Invalid(f"The {self._kind} needs this, as it is its id.")
                if _SUMMARY.fullmatch(cells[at]):
                    raise Invalid(f"This looks like a row of totals, not one {self._kind}.")
                if _NOTE.search(cells[at]) and len(cells) > 2 and sum(map(bool, cells)) == 1:
                    raise Invalid(f"This looks like a note, not one {self._kind}: the row holds nothing else.")
                record["id"] = record[self.columns[at].target]
        except Invalid as error:
            return rejected_row(line, self.columns[at].heading, str(cells[at]), str(error))
        if properties := {name: str(unguarded(cells[at])) for at, name in self._properties if cells[at]}:
            record["properties"] = record.get("properties", {}) | properties
        if self._id_at is None:
            identity = dumps([record.get(name) for name in _IDENTIFYING]).lower()
            record["id"] = f"{self._kind}_{hashlib.sha256(identity.encode()).hexdigest()[:24]}"
        return Entry(line, record)


def _settle_currency(record: dict[str, Any], text: str) -> None:
    if not any(character.isalpha() or character in "$€£¥₹" for character in text) or text.lower() in NOTHING:
        return
    amount = amounts.parse(text)
    if amount.currency:
        record.setdefault("currency", amount.currency)
    if "currency" in record and not amount.is_in(record["currency"]):
        raise Invalid(f"This is not in {record['currency']}, the currency of its row.")
