"""`review.submitted`, and `review.left`, which is fenced by its run so that no old review passes for an answer."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ensue.core import records
from ensue.core.access import Actor
from ensue.core.happenings import Fields, Happening, Surroundings
from ensue.core.tables import Record
from ensue.engine.services import Services
from ensue.features.fieldwork import progress
from ensue.language.errors import Unavailable
from ensue.machine.scope import View
from ensue.store.tables import RunRow, StoredEvent
from ensue.store.transaction import Transaction

_SUBMITTED = "review.submitted"


def changes(around: Surroundings, before: Fields | None, review: Fields) -> Iterator[Happening]:
    if before is None:
        yield progress.happening(around, _SUBMITTED, review, "createdAt", key=review["id"])


def in_run(tx: Transaction, services: Services, run: RunRow, named: Callable[[], Mapping[str, Any]]) -> View:
    return View(lambda name: _is_left(tx, run) if name == "left" else named()[name], named)


def _is_left(tx: Transaction, run: RunRow) -> bool:
    column = "contact_id" if run.contact_id else "account_id"
    if (customer := getattr(run, column)) is None:
        raise Unavailable("the run is about no customer, so review.left is not known")
    event = None if run.event_seq is None else tx.get(StoredEvent, run.workspace_id, run.event_seq)
    if run.event_seq is not None and event is None:
        raise Unavailable("the event that started the run is gone, so review.left is not known", retry=True)
    theirs = tx.fetch(Record, [(run.workspace_id, "review", customer)], by=("workspace_id", "kind", column))
    if event is not None and event.name == _SUBMITTED and not run.call_depth:
        if all(event.id != f"{_SUBMITTED}:{review.id}" for review in theirs):
            raise Unavailable(
                "no stored review of this customer started the run, so review.left is not known", retry=True
            )
        return True
    # One that is stored now may have been written long ago.
    around = Surroundings(tx, Actor(run.workspace_id, run.id), ())
    since = (records.fields_of(review) for review in theirs if review.created_at >= run.started_at)
    return any(_last_moment(around, review) >= run.started_at for review in since)


def _last_moment(around: Surroundings, review: Fields) -> int:
    """A date alone may mean any time of that day."""
    written = around.instant(review, "createdAt")
    return (
        around.now
        if written is None
        else written + (86_400_000 if len(review["createdAt"]) <= len("2027-03-01") else 0)
    )
