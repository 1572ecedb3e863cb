"""Whether a usually busy trigger has gone silent, judged by the same hours of its own past weeks."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import timedelta
from statistics import median_low
from typing import NamedTuple

from sqlalchemy import select

from ensue.core.workspaces import workspace
from ensue.features.alerts.declarations import RAISED
from ensue.features.alerts.tables import TriggerHour
from ensue.features.alerts.troubles import Trouble
from ensue.language.instants import from_datetime, load_zone, to_datetime
from ensue.store.tables import Automation, Decision
from ensue.store.transaction import Transaction

HOUR_MS = 3_600_000
_WEEK = 168
_WEEKS, _FEWEST_WEEKS = 4, 2
_FEWEST_HOURS, _FEWEST_EVENTS = 2, 20
_CHUNK = 200_000


class Counted(NamedTuple):
    hours: list[TriggerHour]
    seq: int
    is_complete: bool


def count(tx: Transaction, workspace_id: int, after_seq: int, until: int) -> Counted:
    """Decisions are counted afterwards, so that intake pays nothing for it."""
    row = Decision.table.c
    query = select(row.event_seq, row.at, row.automation_id, row.event_name).order_by(row.event_seq).limit(_CHUNK)
    counts: Counter[tuple[str, int]] = Counter()
    last, read = after_seq, 0
    with tx.execute(query.where(row.workspace_id == workspace_id, row.event_seq > after_seq)) as decisions:
        for seq, at, automation_id, event_name in decisions:
            if at > until:
                break
            counts[f"{automation_id} {event_name}", at // HOUR_MS] += 1
            last, read = seq, read + 1
    return Counted([TriggerHour(workspace_id, *key, events) for key, events in counts.items()], last, read < _CHUNK)


def silent(
    tx: Transaction, workspace_id: int, automations: Mapping[str, Automation], fresh: list[TriggerHour], hour: int
) -> dict[str, Trouble]:
    """`fresh` is counted and not yet stored. `hour` is the one under way."""
    history: dict[str, Counter[int]] = defaultdict(Counter)
    for row in (*tx.fetch(TriggerHour, [(workspace_id,)]), *fresh):
        history[row.trigger_key][row.hour] += row.events
    zone, found = workspace(tx, workspace_id).timezone, {}
    for key, counts in history.items():
        automation_id, _, event_name = key.partition(" ")
        if is_watched(automations[automation_id], event_name) and (usual := _missed(counts, hour, zone)):
            name, hours = automations[automation_id].name, hour - max(counts) - 1
            found[key] = Trouble(
                f"No '{event_name}' has reached '{name}' for {hours} hours. "
                f"In these hours of the week there are usually {usual:,}. Check what sends it."
            )
    return found


def is_watched(automation: Automation, event_name: str) -> bool:
    return bool(automation.is_on) and event_name != RAISED.name


def forget_old(tx: Transaction, workspace_id: int, hour: int) -> None:
    old = TriggerHour.table.c.hour < hour - (_WEEKS + 1) * _WEEK
    tx.execute(TriggerHour.table.delete().filter_by(workspace_id=workspace_id).where(old))


def _missed(counts: Counter[int], hour: int, zone: str) -> int:
    """How many events the silent hours usually bring, or 0 if the silence says nothing."""
    start, first = max(counts) + 1, min(counts)
    if not _FEWEST_HOURS <= hour - start <= _WEEK:
        return 0
    spans = [range(_weeks_before(start, n, zone), _weeks_before(hour, n, zone)) for n in range(1, _WEEKS + 1)]
    totals = [sum(counts[each] for each in span) for span in spans if span.stop > first]
    usual = median_low(totals) if len(totals) >= _FEWEST_WEEKS else 0
    return usual if usual >= _FEWEST_EVENTS else 0


def _weeks_before(hour: int, weeks: int, zone: str) -> int:
    """By the wall clock, so that a clock change does not move the working day."""
    return from_datetime(to_datetime(hour * HOUR_MS, load_zone(zone)) - timedelta(weeks=weeks)) // HOUR_MS
