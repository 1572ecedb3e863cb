"""What came: events with their decisions, and messages that were rejected. And what did not come."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial
from typing import Any, cast

from sqlalchemy import select

from ensue.automations.decisions import OUTCOMES
from ensue.automations.why import customers, wording
from ensue.automations.why.entries import Kind, Reading, Thread, Timed
from ensue.core import records
from ensue.core.tables import Record
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import each_of, first_rows
from ensue.store.tables import Automation, Decision, StoredEvent

_LOOKBACK = 500
_NAMED = 10
_NEAR = 0.75


def events(reading: Reading, before: int | None, count: int) -> list[Thread]:
    rows = _newest(reading, StoredEvent, "seq", "id name received_at contact_id account_id", count, before)
    decided = defaultdict(list)
    for decision in reading.tx.fetch(Decision, [(reading.actor.workspace_id, row.seq) for row in rows]):
        decided[decision.event_seq].append(decision)
    return [
        Thread(row.received_at, row.seq, [d.automation_id for d in own], partial(_tell_event, reading, row, own))
        for row in rows
        for own in [decided[row.seq]]
    ]


def _tell_event(reading: Reading, event: Any, decisions: list[Decision]) -> Iterator[Timed]:
    entry = partial(reading.entry, of=event, order=(event.seq, "", 0), event_id=event.id)
    if not decisions:
        yield entry(event.received_at, "event", f"'{event.name}' came, and reached no trigger")
    for row in decisions:
        if reading.automation_id in (None, row.automation_id):
            detail = {} if reading.is_withheld(row.automation_id) else loads_stored(row.detail)
            said = wording.decision(row.outcome, detail, row.run_id, reading.customer.zone)
            kind = cast(Kind, row.outcome)
            yield entry(row.at, kind, f"'{event.name}' came; {said}", row.automation_id, run_id=row.run_id)


def rejections(reading: Reading, before: str | None, count: int) -> list[Thread]:
    def tell(row: Record) -> Iterator[Timed]:
        words = f"a {row.kind} from {row.phone} was rejected: {records.fields_of(row).get('reason')}"
        yield reading.entry(row.created_at, "rejected", words)

    rows = customers.rejected(reading.tx, reading.actor.workspace_id, reading.customer.addresses)
    threads = [Thread(row.created_at, f"{row.created_at:016} {row.id}", (), partial(tell, row)) for row in rows]
    return [thread for thread in threads if before is None or str(thread.position) < before][:count]


def absences(reading: Reading) -> Iterator[Timed]:
    """The automations that nothing of theirs has reached."""
    tx, entry = reading.tx, partial(reading.entry, reading.tx.now, "no_event")
    seen = _newest(reading, StoredEvent, "seq", "name", _LOOKBACK)
    decided = _newest(reading, Decision, "event_seq", "automation_id", _LOOKBACK)
    came, reached = {row.name for row in seen}, {row.automation_id for row in decided}
    span = f" among their last {_LOOKBACK} events" if len(seen) == _LOOKBACK else ""
    ours = select(Automation.table).filter_by(workspace_id=reading.actor.workspace_id)
    ours = ours.filter_by(id=reading.automation_id) if reading.automation_id else ours.filter_by(is_on=True)
    plain = []
    for automation in tx.select(Automation, ours.order_by(Automation.table.c.name)):
        wanted = loads_stored(automation.event_names)
        if automation.id in reached or (came.intersection(wanted) and len(decided) == _LOOKBACK):
            continue
        near = _near_misses(wanted, came)
        missing = f"no {wording.either(wanted)} came for {reading.customer.name}{span}"
        if reading.automation_id:
            yield entry(_explain(reading, automation, wanted, came, missing + near), automation.id)
        elif wanted and came.isdisjoint(wanted):
            if near:
                yield entry(missing + near, automation.id)
            else:
                plain.append(automation.name)
    if plain:
        more = f" or {len(plain) - _NAMED} more" if len(plain) > _NAMED else ""
        yield entry(f"no event came{span} that starts {wording.either(plain[:_NAMED])}{more}")


def _explain(reading: Reading, automation: Automation, wanted: list[str], came: set[str], missing: str) -> str:
    off = "" if automation.is_on else ". It is off now"
    if not wanted:
        return f"no event starts it{off}"
    if names := sorted(came.intersection(wanted)):
        causes = "the trigger is newer than the event, or is for another location or number of days"
        return f"{wording.either(names)} came, but did not reach it: {causes}{off}"
    for row in _latest_decisions(reading, automation):
        if row.contact_id is None and row.account_id is None and row.event_name in wanted:
            return f"{missing}. The event {row.event_id} had the right name, but named no contact or account{off}"
    return missing + off


def _latest_decisions(reading: Reading, automation: Automation) -> list[Decision]:
    own = select(Decision.table).filter_by(workspace_id=automation.workspace_id, automation_id=automation.id)
    return first_rows(reading.tx, Decision, own, ("event_seq",), _NAMED, any_of=each_of(Decision, "outcome", OUTCOMES))


def _near_misses(wanted: list[str], came: set[str]) -> str:
    spellings = {name: name.casefold() for name in came.difference(wanted)}
    close = {near for name in wanted for near in get_close_matches(name.casefold(), spellings.values(), cutoff=_NEAR)}
    names = " and ".join(f"'{name}'" for name in sorted(spellings) if spellings[name] in close)
    return f", but {names} did" if names else ""


def _newest(reading: Reading, row_type: Any, order: str, columns: str, count: int, before: Any = None) -> list[Any]:
    whose = reading.actor.workspace_id, reading.customer.subjects
    return customers.newest(reading.tx, row_type, order, columns, *whose, count, before)
