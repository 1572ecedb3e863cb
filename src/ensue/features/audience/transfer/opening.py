"""Opening a file as CSV or XLSX, by what it begins with."""

import io
from typing import BinaryIO

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid
from ensue.features.audience.transfer.csv_file import read_csv
from ensue.features.audience.transfer.sheet import Sheet, Wanted, check_size
from ensue.features.audience.transfer.xlsx_file import read_xlsx


def open_sheet(file: BinaryIO, headings: Wanted, encoding: str, sheet: str | None) -> Sheet:
    if not file.seekable():
        raise Invalid("The file is read twice, so it cannot be a pipe. Save it first.")
    check_size(size := file.seek(0, io.SEEK_END))
    file.seek(0)
    signature = file.read(4)
    if signature == b"PK\x03\x04":
        return read_xlsx(file, sheet, headings)
    if signature == b"\xd0\xcf\x11\xe0":
        raise Invalid("The file is an old XLS workbook, or has a password. Save it as XLSX or CSV, without one.")
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except (LookupError, ValueError):
        raise Invalid(f"{describe(encoding)} is not a known encoding.") from None
    return read_csv(text, size, headings)
