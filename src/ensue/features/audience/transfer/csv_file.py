"""Reading CSV a row at a time."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TextIO

from ensue.core.errors import Invalid
from ensue.features.audience.transfer.sheet import HEADER_WITHIN, Row, Sheet, Wanted, likeliest_header

_DELIMITERS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'\ufeff?"?sep=([^"\r\n])', re.IGNORECASE)
_LONGEST_ROW = 1024 * 1024
_ENCODING_FIX = "Save it as CSV UTF-8, or give its encoding, such as cp1252 or utf-16."


class _NotCsv(Invalid):
    pass


def read_csv(text: TextIO, size: int, headings: Wanted) -> Sheet:
    first_line = next(_Lines(text), "")
    if not first_line:
        raise Invalid("The file is empty.")
    declared = _SEPARATOR_LINE.match(first_line)
    candidates = []
    for delimiter in (declared[1] if declared else "") + _DELIMITERS:
        if found := likeliest_header(_first_rows(text, delimiter), headings):
            candidates.append((found, delimiter))
    if not candidates:
        raise Invalid(headings.if_no_header)
    (_, (line, header)), delimiter = max(candidates, key=lambda candidate: candidate[0][0])
    return Sheet(header, line, partial(_rows, text, delimiter, line), lambda: text.buffer.tell() / size)


def _first_rows(text: TextIO, delimiter: str) -> Iterator[Row]:
    with suppress(_NotCsv):  # the delimiter may be the wrong one
        yield from islice(_rows(text, delimiter, None), HEADER_WITHIN)


def _rows(text: TextIO, delimiter: str, header_line: int | None) -> Iterator[Row]:
    lines = _Lines(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if header_line and line >= header_line and (len(lines.of_row) > 1 or lines.has_ended):
                # A stray quote would swallow the rows below it, opt-outs and all.
                list(csv.reader(lines.of_row, delimiter=delimiter, skipinitialspace=True, strict=True))
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
            lines.start_row()
    except csv.Error as error:
        raise _NotCsv(f"Line {line} is not valid CSV ({error}). Look there for a quote that is not closed.") from None


class _Lines:
    """The lines from the top of the file. Those of the current row are kept."""

    def __init__(self, text: TextIO) -> None:
        text.seek(0)
        self._text, self._count, self.has_ended = text, 0, False
        self.start_row()

    def start_row(self) -> None:
        self.of_row: list[str] = []
        self._room = _LONGEST_ROW

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        try:
            line = self._text.readline(self._room + 1)
        except UnicodeError as error:
            raise Invalid(f"The file is not {self._text.encoding} text{_place(error)}. {_ENCODING_FIX}") from None
        if not line:
            self.has_ended = True
            raise StopIteration
        self._count += 1
        self._room -= len(line)
        if self._room < 0:
            raise _NotCsv(f"The row at line {self._count} is longer than the limit of 1 MB.")
        if "\0" in line:
            raise Invalid(f"Line {self._count} holds a NUL, so it is not {self._text.encoding} text. {_ENCODING_FIX}")
        self.of_row.append(line := line.lstrip("\ufeff"))
        return line or "\n"


def _place(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f", near {repr(error.object[max(0, error.start - 20) : error.end + 10])[1:]}"
