"""Reading the pairs of a field mapping from a CSV file, as spreadsheets and people save it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid, TooLarge

MAX_PAIRS = 5000
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_NAME = re.compile(r"[^\x00-\x1f\x7f]{1,255}")
_SOURCE = re.compile(r"(source|from)[\W_]*(field)?[\W_]*(name)?", re.I)
_TARGET = re.compile(r"(target|destination|to)[\W_]*(field)?[\W_]*(name)?", re.I)

Rows = Iterator[tuple[int, list[str]]]


class Pair(Struct):
    source: str
    target: str


def read_pairs(content: bytes, encoding: str) -> tuple[list[Pair], list[int]]:
    """The pairs, and the lines that were passed over for lacking a source or a target."""
    rows, header = _after_header(_decode(content, encoding))
    [source_at], [target_at] = _columns(header, _SOURCE), _columns(header, _TARGET)
    by_target: dict[str, tuple[str, int]] = {}
    skipped = []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise Invalid(
                f"Line {line} has more cells than the header. Put quotes around a name that holds the separator."
            )
        cells += [""] * (len(header) - len(cells))
        source, target = cells[source_at], cells[target_at]
        if not any(cells) or (source, target) == (header[source_at], header[target_at]):
            continue
        if not source or not target:
            skipped.append(line)
            continue
        if not (_NAME.fullmatch(source) and _NAME.fullmatch(target)):
            raise Invalid(f"The names on line {line} must each be one line of text, of at most 255 characters.")
        earlier, earlier_line = by_target.setdefault(target, (source, line))
        if earlier != source:
            raise Invalid(f"Lines {earlier_line} and {line} give different sources for the target {describe(target)}.")
        if len(by_target) > MAX_PAIRS:
            raise TooLarge(f"The mapping has more than the limit of {MAX_PAIRS:,} pairs.")
    if not by_target:
        raise Invalid("The file has no row with both a source and a target.")
    return [Pair(source, target) for target, (source, _) in by_target.items()], skipped


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise Invalid(f"{describe(encoding)} is not a known encoding.") from None
    except UnicodeError:
        fix = "Save it as CSV UTF-8, or give its encoding, such as cp1252 or utf-16."
        raise Invalid(f"The file is not {encoding} text. {fix}") from None


def _after_header(text: str) -> tuple[Rows, list[str]]:
    """The header tells the delimiter too. Whatever stands above it is a title."""
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        for _, cells in islice(rows, _HEADER_WITHIN):
            sources, targets = len(_columns(cells, _SOURCE)), len(_columns(cells, _TARGET))
            if sources == targets == 1:
                return rows, cells
            if sources and targets:
                raise Invalid("The header has more than one source column or target column.")
    raise Invalid("The file needs a header row with the columns 'source' and 'target'.")


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.replace("\xa0", " ").strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(f"Line {line} is not valid CSV: {error}.") from None


def _columns(cells: list[str], heading: re.Pattern[str]) -> list[int]:
    return [number for number, cell in enumerate(cells) if len(cell) < 50 and heading.fullmatch(cell)]
