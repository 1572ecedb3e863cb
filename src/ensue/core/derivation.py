"""From written records to their events, and to the timers of their next deadlines."""

from collections.abc import Callable, Iterator, Sequence

from ensue.catalog.declarations import Watcher, resolve
from ensue.core import record_fields, records
from ensue.core.events import NewEvent, emit
from ensue.core.happenings import Deadline, Fields, Happening, Surroundings
from ensue.core.tables import Record
from ensue.language.jsoncodec import dumps
from ensue.store.ids import new_id, next_rank
from ensue.store.tables import Seen, Timer


def derive(
    around: Surroundings, pairs: Sequence[tuple[Record | None, Record]], is_news: Callable[[int | None], bool]
) -> None:
    tx, actor = around.tx, around.actor
    if not pairs or not (watchers := [w for w in tx.catalog.watchers if w.kind == pairs[0][1].kind]):
        return
    events: list[tuple[NewEvent, Happening]] = []
    history: list[Happening] = []
    timers: list[Timer] = []
    for old, new in pairs:
        after = _view(around, new)
        deadlines = list(deadlines_of(around, watchers, after))
        before = None if old is None else after if old.version == new.version else _view(around, old)
        begun = [each for each in deadlines if each.name and each.start <= tx.now < max(each.end, each.late_until)]
        awaited = _awaited(around, watchers, before, old.updated_at) if old and before and begun else set()
        begun = [each for each in begun if tx.now < each.end or each.key in awaited]
        history += (each.happening for each in begun if each.start < each.wanted_since)
        happenings = [each.happening for each in begun if each.start >= each.wanted_since]
        if before is not after:
            happenings[:0] = _changes(around, watchers, before, after)
        for happening in happenings:
            if not actor.is_quiet and (old or is_news(happening.at)):
                events.append((event_of(around, after, happening), happening))
            else:
                history.append(happening)
        if coming := [each.start for each in deadlines if each.start > tx.now]:
            timers.append(Timer(*_timer_key(new), min(coming), next_rank(), "deadline", dumps([new.kind, new.id])))
    if any(watcher.deadlines for watcher in watchers):
        tx.delete(Timer, {_timer_key(new) for old, new in pairs if old} - {(t.workspace_id, t.key) for t in timers})
        tx.upsert(timers)
    _emit_unseen(around, events, history)


def deadlines_of(around: Surroundings, watchers: Sequence[Watcher], fields: Fields) -> Iterator[Deadline]:
    for watcher in watchers:
        yield from resolve(watcher.deadlines)(around, fields) if watcher.deadlines else ()


def event_of(around: Surroundings, fields: Fields, happening: Happening) -> NewEvent:
    actor, name = around.actor, happening.name
    event_id = new_id("evt") if happening.key is None else f"{name}:{happening.key}"
    event = NewEvent(actor.workspace_id, name, event_id, happening.payload, depth=actor.depth)
    event.account_id, event.contact_id = fields.get("accountId"), fields.get("contactId")
    event.location_id, event.cause = fields.get("locationId"), actor.name if actor.depth else None
    return event


def _awaited(around: Surroundings, watchers: Sequence[Watcher], before: Fields, written_at: int) -> set[str]:
    """The deadlines that were yet to come when the record was last written."""
    return {each.key for each in deadlines_of(around, watchers, before) if each.start > written_at}


def _changes(
    around: Surroundings, watchers: Sequence[Watcher], before: Fields | None, after: Fields
) -> list[Happening]:
    return [each for watcher in watchers if watcher.changes for each in resolve(watcher.changes)(around, before, after)]


def _view(around: Surroundings, record: Record) -> Fields:
    return record_fields.shown(around, around.tx.catalog.records[record.kind], records.fields_of(record))


def _timer_key(record: Record) -> tuple[int, str]:
    return record.workspace_id, f"deadline {record.kind} {record.id}"


def _emit_unseen(around: Surroundings, events: list[tuple[NewEvent, Happening]], history: list[Happening]) -> None:
    tx, workspace_id = around.tx, around.actor.workspace_id

    def keys(happening: Happening, *which: str | None) -> set[tuple[int, str]]:
        return {(workspace_id, f"event {happening.name}:{key}") for key in which if key is not None}

    # An id that counts as seen is never taken in, so a later write cannot bring up what a baseline passed over.
    tx.insert_new([Seen(*key, tx.now) for key in sorted({k for h in history for k in keys(h, h.key, h.alias)})])
    asked = {key for _, h in events for key in keys(h, h.key, h.alias)}
    seen = {(row.workspace_id, row.key) for row in tx.fetch(Seen, asked)}
    emit(tx, *(event for event, h in events if seen.isdisjoint(keys(h, h.key, h.alias))))
    tx.insert_new([Seen(*key, tx.now) for key in sorted({k for _, h in events for k in keys(h, h.alias)} - seen)])
