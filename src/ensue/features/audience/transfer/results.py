"""What came of a batch of contacts, and of a whole import."""

from msgspec import Struct

MAX_BATCH_ROWS = 1000
MAX_BATCH_BYTES = 10 * 1024 * 1024
LISTED_REJECTIONS = 1000
SHOWN_CHARACTERS = 200


class Rejection(Struct):
    index: int  # in the batch, from 0
    field: str | None
    cause: str


class BulkResult(Struct):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    opt_outs_kept: int = 0  # rows that said "subscribed" of someone who has opted out
    rejected: list[Rejection] = []


class RejectedRow(Struct):
    line: int
    column: str | None
    value: str
    cause: str


def rejected_row(line: int, column: str | None, value: str, cause: str) -> RejectedRow:
    return RejectedRow(line, column, value[:SHOWN_CHARACTERS], cause)


class Report(Struct):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: int = 0
    opt_outs_kept: int = 0
    rejections: list[RejectedRow] = []

    def add(self, result: BulkResult, rejections: list[RejectedRow]) -> None:
        self.created += result.created
        self.updated += result.updated
        self.unchanged += result.unchanged
        self.opt_outs_kept += result.opt_outs_kept
        self.rejected += len(rejections)
        self.rejections = sorted(self.rejections + rejections, key=lambda row: row.line)[:LISTED_REJECTIONS]
