"""Reading an XLSX workbook, whose sheet is held in memory."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid, TooLarge
from ensue.features.audience.transfer.sheet import HEADER_WITHIN, Numeral, Row, Sheet, Wanted, likeliest_header

MAX_UNPACKED_BYTES = 500 * 1024 * 1024
MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})["'](?![^<>]{0,200}/>)""")
_BLOCK = 1024 * 1024


def read_xlsx(file: BinaryIO, name: str | None, headings: Wanted) -> Sheet:
    try:
        _check_extent(file)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            found = {}
            for title in _titles(book, name):
                grid = _Grid(book.get_sheet_by_name(title, load_merged_cells=False))
                if best := likeliest_header(islice(grid.rows(), HEADER_WITHIN), headings):
                    line, header = best[1]
                    found[title] = Sheet(header, line, grid.rows, grid.share_read)
                if len(found) > 1:
                    titles = " and ".join(map(describe, found))
                    raise Invalid(f"The sheets {titles} both hold {headings.plural}. Name one.")
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise Invalid(f"The file cannot be read as an XLSX workbook: {error}") from None
    if not found:
        raise Invalid(headings.if_no_header)
    return found.popitem()[1]


def _titles(book: CalamineWorkbook, name: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if titles := [sheet.name for sheet in sheets if sheet.name.casefold() == name.casefold()]:
        return titles
    raise Invalid(f"There is no sheet {describe(name)}, only {', '.join(describe(sheet.name) for sheet in sheets)}.")


def _check_extent(file: BinaryIO) -> None:
    """Calamine takes memory for the whole rectangle around a sheet's cells, and aborts the process if it gets none."""
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TooLarge("The workbook unpacks to more than the limit of 500 MB. Save it as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise Invalid("The file is an archive, but not an XLSX workbook. Unpack it, or save it as XLSX or CSV.")
        for part in archive.infolist():
            width = height = 0
            with archive.open(part) as content:
                rest = b""
                while block := content.read(_BLOCK):
                    tags, _, rest = (rest[-_BLOCK:] + block).rpartition(b"<")
                    if cells := _FILLED_CELL.findall(tags):
                        width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                        height = max(height, *map(int, {digits for _, digits in cells}))
            if width * height > MAX_CELLS:
                raise TooLarge(
                    f"A sheet spans {height:,} rows and {width:,} columns, more than the limit of {MAX_CELLS:,} cells. "
                    "Clear any stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


class _Grid:
    def __init__(self, sheet: CalamineSheet) -> None:
        self._sheet, self._line = sheet, 0

    def rows(self) -> Iterator[Row]:
        if self._sheet.end is None:
            return
        rows: Iterator[Sequence[object]] = self._sheet.iter_rows(preserve_errors=True)
        for line, values in enumerate(rows, 1):
            self._line = line
            if any(cells := [_text(value) for value in values]):
                yield line, cells

    def share_read(self) -> float:
        return self._line / (self._sheet.total_height + 1)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        # A spreadsheet shows 15 digits; those after them are the noise of binary fractions.
        return Numeral(format(Decimal(repr(value) if value.is_integer() else f"{value:.15g}").normalize(), "f"))
    if isinstance(value, CellError):
        return value.value
    return value.isoformat() if isinstance(value, date | time) else str(value)
