"""Showing and keeping the rows that an import rejects."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ensue.cli.output import fail, say

if TYPE_CHECKING:
    from ensue.features.audience.transfer.results import RejectedRow, Report
    from ensue.features.fieldwork.record_import.results import RecordReport

Log = Callable[[list["RejectedRow"]], object]

_SHOWN = 20


@contextmanager
def rejection_log(path: Path | None, source: Path) -> Iterator[Log]:
    from ensue.features.audience.transfer.cells import csv_text

    if path is None:
        yield lambda rows: None
        return
    if path.exists() and path.samefile(source):
        fail("--rejected would overwrite the file that is being imported.")
    with path.open("w", encoding="utf-8", newline="") as log:
        log.write(csv_text([("line", "column", "value", "cause")]))
        yield lambda rows: log.write(csv_text((str(row.line), row.column or "", row.value, row.cause) for row in rows))


def show_rejections(rejections: list["RejectedRow"]) -> None:
    for row in rejections:
        say(f"Line {row.line}{f', {row.column}' if row.column else ''}: {row.value!r} is rejected. {row.cause}")


def show_first_rejections(report: "Report | RecordReport", log: Path | None) -> None:
    show_rejections(report.rejections[:_SHOWN])
    if report.rejected > _SHOWN:
        say(f"All rejected rows are in {log}." if log else "To get all rejected rows, add: --rejected FILE")
