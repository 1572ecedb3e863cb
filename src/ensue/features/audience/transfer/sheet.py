"""A file as a header and rows of text, whatever its format."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ensue.core.errors import Invalid, TooLarge
from ensue.features.audience.transfer.headings import Headings

MAX_FILE_BYTES = 500 * 1024 * 1024
HEADER_WITHIN = 50  # rows that are not blank
_ADDRESS_OR_NUMBER = re.compile(r"[^@\s]+@[^@\s]+\.\w+|'?\+?[\d ()-]{9,}")

Row = tuple[int, list[str]]  # its line, from 1, and its trimmed cells


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    header_line: int
    rows: Callable[[], Iterator[Row]]  # from the top each time, without blank ones
    share_read: Callable[[], float]


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge("The file is larger than the limit of 500 MB. Split it.")


def likeliest_header(rows: Iterable[Row], headings: Headings) -> tuple[tuple[int, int], Row] | None:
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
            best = score, (line, cells[:last])
    return best


def no_header() -> Invalid:
    return Invalid(
        "The file needs a header row with a column for the email or the phone. "
        "If it has one under another name, map it, such as 'Contact=email'."
    )
