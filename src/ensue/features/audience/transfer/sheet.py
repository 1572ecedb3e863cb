"""A file as a header and rows of text, whatever its format."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ensue.core.errors import TooLarge

MAX_FILE_BYTES = 500 * 1024 * 1024
HEADER_WITHIN = 50  # rows that are not blank
TOO_WIDE = "The row has more cells than the header. Put quotes around a value that holds the separator."
_ADDRESS_OR_NUMBER = re.compile(r"[^@\s]+@[^@\s]+\.\w+|'?\+?[\d ()-]{9,}")

Row = tuple[int, list[str]]  # its line, from 1, and its trimmed cells


class Numeral(str):
    """A cell that a workbook stores as a number, so its point is a decimal point."""


class Wanted(Protocol):
    """What a file should hold, by which its header is found."""

    plural: str
    if_no_header: str

    def likeness(self, cells: Sequence[str]) -> int:
        """How many fields a row names. It is 0 for a row that cannot be the header."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    header_line: int
    rows: Callable[[], Iterator[Row]]  # from the top each time, without blank ones
    share_read: Callable[[], float]

    def body(self) -> Iterator[Row]:
        """The rows below the header, without its repeats, each at least as wide as it."""
        width = len(self.header)
        for line, cells in self.rows():
            if line > self.header_line and cells[:width] != self.header:
                yield line, cells + [""] * (width - len(cells))


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge("The file is larger than the limit of 500 MB. Split it.")


def likeliest_header(rows: Iterable[Row], headings: Wanted) -> tuple[tuple[int, int], Row] | None:
    """The row that names the most fields, with its score. Whatever stands above it is a title."""
    best = None
    for line, cells in rows:
        if any(len(cell) < 255 and _ADDRESS_OR_NUMBER.fullmatch(cell) for cell in cells):
            if best and best[0][1] > 1:
                break
            continue
        score = headings.likeness(cells), sum(map(bool, cells))
        if score[0] and (best is None or score > best[0]):
            last = max(number for number, cell in enumerate(cells, 1) if cell)
            best = score, (line, list(map(str, cells[:last])))
    return best
