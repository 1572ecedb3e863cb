"""What came of a batch of rows, and of a whole file."""

from msgspec import Struct

from ensue.features.audience.transfer.results import LISTED_REJECTIONS, RejectedRow, Rejection


class Counts(Struct):
    created: int = 0
    changed: int = 0
    unchanged: int = 0
    stale: int = 0
    passed_over: int = 0  # events that new records did not emit, because they lie in the past

    def count(self, other: object) -> None:
        for name in Counts.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class Imported(Counts):
    rejected: list[Rejection] = []


class RecordReport(Counts):
    rejected: int = 0
    rejections: list[RejectedRow] = []

    def add(self, result: Imported, rejections: list[RejectedRow]) -> None:
        self.count(result)
        self.rejected += len(rejections)
        self.rejections += rejections[: LISTED_REJECTIONS - len(self.rejections)]
