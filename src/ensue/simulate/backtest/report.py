"""A backtest's report, and working out the difference between its two replays."""

from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from ensue.simulate.backtest.deeds import CHANGES, FAILED_RUNS, KINDS
from ensue.simulate.backtest.tape import Tape

_CUSTOMERS_LISTED = 1000
_DIFFERENCES_LISTED = 50
_BY_STEP = """SELECT customer, kind, step, sum(NOT is_draft), sum(is_draft),
    sum(iif(is_draft, content, -content)), total(iif(is_draft, at - ?1, ?1 - at))
    FROM deeds GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""


class Count(Struct):
    live: int = 0
    draft: int = 0


class Difference(Struct):
    kind: str
    step: str | None
    live: int
    draft: int
    other_content: bool
    seconds_later: int  # on average, where there are as many; negative for earlier


class Customer(Struct):
    customer: str | None  # an account's id or a contact's address; null for runs about nobody
    differences: list[Difference]


class Assumption(Struct):
    automation: str
    step: str
    assumed: str
    live: int
    draft: int


class Failure(Struct):
    """Runs of the draft that ended in an error at one step."""

    step: str | None
    runs: int
    example: str


class Report(Struct):
    automation: str
    live_version: int | None
    since: str
    until: str
    events: int
    totals: dict[str, Count]
    decisions: dict[str, Count]
    still_waiting: Count
    customers_affected: int
    customers: list[Customer]  # the first 1,000
    failures: list[Failure]
    recorded_results: Count
    assumptions: list[Assumption]
    unknowns: list[str]


def compare(tape: Tape, since: int) -> tuple[dict[str, Count], int, list[Customer]]:
    totals, affected, listed = {kind: Count() for kind in KINDS}, 0, list[Customer]()

    def differences() -> Iterator[tuple[str, Difference]]:
        for customer, kind, step, live, draft, content, shift in tape.db.execute(_BY_STEP, (since,)):
            totals[kind].live += live
            totals[kind].draft += draft
            later = round(shift / live / 1000) if live == draft and kind not in (FAILED_RUNS, CHANGES) else 0
            if live != draft or content or later:
                yield customer, Difference(kind, step or None, live, draft, live == draft and content != 0, later)

    for customer, own in groupby(differences(), lambda pair: pair[0]):
        affected += bool(customer)
        if len(listed) < _CUSTOMERS_LISTED:
            found = sorted((difference for _, difference in own), key=lambda each: KINDS.index(each.kind))
            listed.append(Customer(customer or None, found[:_DIFFERENCES_LISTED]))
    return totals, affected, listed
