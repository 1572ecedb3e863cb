"""A CSV or XLSX file as batches of contacts, opt-outs first. The command and the upload route both read through it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

from msgspec import Struct

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid
from ensue.features.audience.transfer import consent_words
from ensue.features.audience.transfer.cells import read_address, read_json, read_list, read_phone, unguarded
from ensue.features.audience.transfer.headings import ALL_PROPERTIES, AS_JSON, IGNORE, LISTS, PROPERTY, Column, Headings
from ensue.features.audience.transfer.opening import open_sheet
from ensue.features.audience.transfer.results import (
    MAX_BATCH_ROWS,
    SHOWN_CHARACTERS,
    BulkResult,
    RejectedRow,
    Rejection,
    rejected_row,
)
from ensue.features.audience.transfer.sheet import TOO_WIDE, Row
from ensue.language.jsoncodec import dumps

PREVIEW_ROWS = 10
MAX_DOUBTFUL = 10_000
_BATCH_CHARACTERS = 1024 * 1024  # with one more row, and four bytes to a character, it still fits a request


class Entry(Struct):
    line: int
    cells: list[str]
    contact: dict[str, Any] | None
    rejection: RejectedRow | None = None  # beside a contact, that is only the row's opt-out


class Chunk(Struct):
    entries: list[Entry]
    is_opt_outs: bool  # these never trigger anything, since the file's other opt-outs may not be stored yet
    progress: float  # of this pass, from 0 to 1

    @property
    def contacts(self) -> list[dict[str, Any]]:
        return [entry.contact for entry in self.entries if entry.contact is not None and not entry.rejection]

    @property
    def rejected_opt_outs(self) -> list[dict[str, Any]]:
        """To be stored too, but not counted."""
        return [entry.contact for entry in self.entries if entry.contact is not None and entry.rejection]


class PreviewRow(Struct):
    line: int
    contact: dict[str, Any]


class Preview(Struct):
    header_line: int
    columns: list[Column]
    rows: list[PreviewRow]
    rejections: list[RejectedRow]


class ContactFile:
    def __init__(
        self, file: BinaryIO, *, mapping: Sequence[str] = (), encoding: str = "utf-8", sheet: str | None = None
    ) -> None:
        headings = Headings(mapping)
        self._sheet = open_sheet(file, headings, encoding, sheet)
        self.columns = headings.columns(self._sheet.header)
        self._consent = [(at, c) for at, c in enumerate(self.columns) if c.target in consent_words.TARGETS]
        self._others = [
            (at, c) for at, c in enumerate(self.columns) if c.target not in (IGNORE, *consent_words.TARGETS)
        ]
        self._position = {column.target: at for at, column in enumerate(self.columns)}
        self._doubtful: dict[str, int] = {}  # the line that leaves open whether someone has opted out

    def chunks(self) -> Iterator[Chunk]:
        """The first pass reads to the end, so a file that is broken further down stores nothing but opt-outs."""
        yield from self._chunked(self._opt_outs(), is_opt_outs=True)
        rest = (self._entry(*row) for row in self._rows() if not self._opts_out(row[1]))
        yield from self._chunked(rest, is_opt_outs=False)

    def preview(self) -> Preview:
        from ensue.features.audience.transfer.checking import check  # slow to import, and an import has no need of it

        entries = [self._entry(*row) for row in islice(self._rows(), PREVIEW_ROWS)]
        readable = [entry for entry in entries if entry.rejection is None]
        batch = check([entry.contact for entry in readable])
        rows = [
            PreviewRow(readable[row.index].line, row.changes | ({"segments": row.segments} if row.segments else {}))
            for row in batch.rows
            if not row.is_rejected
        ]
        rejections = self.rejections(Chunk(entries, False, 0), BulkResult(rejected=batch.rejected))
        return Preview(self._sheet.header_line, self.columns, rows, rejections)

    def rejections(self, chunk: Chunk, result: BulkResult) -> list[RejectedRow]:
        """Those of the reader and those of the server, by line."""
        sent = [entry for entry in chunk.entries if entry.rejection is None]
        found = [entry.rejection for entry in chunk.entries if entry.rejection]
        found += [self._placed(sent[rejection.index], rejection) for rejection in result.rejected]
        return sorted(found, key=lambda row: row.line)

    def _rows(self) -> Iterator[Row]:
        return ((line, list(map(str, cells))) for line, cells in self._sheet.body())

    def _opt_outs(self) -> Iterator[Entry | None]:
        """None for any other row, so that progress shows even where nobody opts out."""
        for line, cells in self._rows():
            if self._opts_out(cells):
                yield self._entry(line, cells)
                continue
            if self._consent and (doubt := self._doubt(line, cells)):
                self._doubtful.setdefault(self._handle(cells), line)
                if len(self._doubtful) > MAX_DOUBTFUL:
                    raise Invalid(
                        f"More than {MAX_DOUBTFUL:,} rows leave open who has opted out, so the import stopped. "
                        f"Line {line} has {describe(doubt.value)}: {doubt.cause}"
                    )
            yield None

    def _chunked(self, entries: Iterable[Entry | None], *, is_opt_outs: bool) -> Iterator[Chunk]:
        batch: list[Entry] = []
        size = 0
        for number, entry in enumerate(entries, 1):
            if entry:
                batch.append(entry)
                size += len(dumps(entry.contact)) + len(entry.cells) + sum(map(len, entry.cells))
            if len(batch) == MAX_BATCH_ROWS or size > _BATCH_CHARACTERS or number % (50 * MAX_BATCH_ROWS) == 0:
                yield Chunk(batch, is_opt_outs, self._sheet.share_read())
                batch, size = [], 0
        yield Chunk(batch, is_opt_outs, 1)

    def _opts_out(self, cells: list[str]) -> bool:
        for at, column in self._consent:
            try:
                if cells[at] and consent_words.has_opted_out(column.target, cells[at]):
                    return True
            except Invalid:
                continue
        return False

    def _doubt(self, line: int, cells: list[str]) -> RejectedRow | None:
        if extra := next(filter(None, cells[len(self.columns) :]), None):
            return rejected_row(line, None, extra, TOO_WIDE)
        for at, column in self._consent:
            try:
                if cells[at]:
                    consent_words.has_opted_out(column.target, cells[at])
            except Invalid as error:
                fix = f"If the column means something else, map it: '{column.heading}=property'."
                return rejected_row(line, column.heading, cells[at], f"{error} {fix}")
        return None

    def _entry(self, line: int, cells: list[str]) -> Entry:
        opts_out = self._opts_out(cells)
        contact: dict[str, Any] = {}
        rejection = self._doubt(line, cells)
        if self._doubtful and not (rejection or opts_out):
            handle = self._handle(cells)
            if handle and handle in self._doubtful:
                cause = f"Line {self._doubtful[handle]} leaves open whether this person has opted out."
                rejection = rejected_row(line, None, handle, cause)
        for at, column in self._others:
            if cells[at]:
                try:
                    _put(contact, column.target, unguarded(cells[at]))
                except Invalid as error:
                    rejection = rejection or rejected_row(line, column.heading, cells[at], str(error))
        if rejection:
            handles = {name: contact[name] for name in ("email", "phone") if name in contact}
            return Entry(line, cells, handles | {"unsubscribed": True} if opts_out else None, rejection)
        if any(cells[at] for at, _ in self._consent):
            contact["unsubscribed"] = opts_out
        return Entry(line, cells, contact)

    def _handle(self, cells: list[str]) -> str:
        email, phone = (cells[self._position[name]] if name in self._position else "" for name in ("email", "phone"))
        return (read_address(unguarded(email)).lower() or re.sub(r"\D", "", phone))[:SHOWN_CHARACTERS]

    def _placed(self, entry: Entry, rejection: Rejection) -> RejectedRow:
        at = self._position.get(rejection.field or "")
        if at is None:
            return rejected_row(entry.line, None, ", ".join(filter(None, entry.cells)), rejection.cause)
        return rejected_row(entry.line, self.columns[at].heading, entry.cells[at], rejection.cause)


def _put(contact: dict[str, Any], target: str, text: str) -> None:
    if target.startswith(PROPERTY):
        name = target.removeprefix(PROPERTY)
        value = read_json(text) if name.endswith(AS_JSON) else text
        contact.setdefault("properties", {})[name.removesuffix(AS_JSON)] = value
    elif target == "email":
        contact[target] = read_address(text)
    elif target == "phone":
        contact[target] = read_phone(text)
    elif target in LISTS:
        contact.setdefault(target, []).extend(read_list(text))
    elif target == ALL_PROPERTIES:
        if not isinstance(properties := read_json(text), dict):
            raise Invalid("This must be a JSON object.")
        contact.setdefault("properties", {}).update(properties)
    else:
        contact[target] = text
