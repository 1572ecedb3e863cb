"""The watch: once a minute it reads what has happened, and raises and resolves alerts.

It is a duty of a running server and sets no timer, so a scenario's clock never stops for it. Every process looks,
without locks; what one found is stored only if no other has stored since it began.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select

from ensue.automations import alerts
from ensue.automations.alert_tables import Alert
from ensue.core.tables import Workspace
from ensue.engine.engine import Engine
from ensue.features.alerts import silence, telling, troubles
from ensue.features.alerts.tables import Watch
from ensue.features.alerts.troubles import CONNECTION_BROKEN, OUTCOME_UNKNOWN, RUNS_FAILED, TRIGGER_SILENT, Trouble
from ensue.store.tables import Automation, UnknownOutcome
from ensue.store.transaction import Transaction

_LAG_MS = 15_000  # a transaction commits a little after the time that it records
_SOONEST_MS = 30_000
_DAY_MS = 86_400_000


@dataclass(frozen=True, slots=True)
class _Findings:
    watch: Watch  # as it stood
    until: int
    automations: Mapping[str, Automation]
    failures: dict[str, troubles.Failures]
    broken: dict[str, Trouble]
    unknown: dict[str, Trouble]
    seen: list[UnknownOutcome]
    counted: silence.Counted
    silent: dict[str, Trouble] | None  # None where this hour has been judged


async def look(engine: Engine) -> None:
    for workspace_id in await engine.read(lambda tx: list(tx.execute(select(Workspace.table.c.id)).scalars())):
        if findings := await engine.read(partial(_find, workspace_id=workspace_id)):
            letter = await engine.write(partial(_store, engine=engine, found=findings))
            if letter:
                await telling.post(engine, letter)


def _find(tx: Transaction, workspace_id: int) -> _Findings | None:
    watch, until = tx.get(Watch, workspace_id) or Watch(workspace_id), tx.now - _LAG_MS
    if until < watch.looked_to + _SOONEST_MS:
        return None
    automations = {row.id: row for row in tx.fetch(Automation, [(workspace_id,)])}
    failures = troubles.failures(tx, workspace_id, watch.looked_to or until - _DAY_MS, until)
    broken, unknown = (
        troubles.broken_connections(tx, workspace_id),
        troubles.unknown_outcomes(tx, workspace_id, automations),
    )
    counted, hour = silence.count(tx, workspace_id, watch.counted_seq, until), until // silence.HOUR_MS
    is_due = counted.is_complete and hour > watch.judged_hour
    silent = silence.silent(tx, workspace_id, automations, counted.hours, hour) if is_due else None
    return _Findings(watch, until, automations, failures, broken, *unknown, counted, silent)


def _store(tx: Transaction, engine: Engine, found: _Findings) -> telling.Letter | None:
    workspace_id = found.watch.workspace_id
    tx.insert_new([Watch(workspace_id)])
    watch = tx.get(Watch, workspace_id, lock="wait")
    if watch is None or watch != found.watch:
        return None
    watch.looked_to, watch.counted_seq = found.until, found.counted.seq
    tx.add(found.counted.hours, "events")
    tx.delete(UnknownOutcome, [(workspace_id, note.rank, note.run_id) for note in found.seen])
    if found.silent is not None:
        watch.judged_hour = found.until // silence.HOUR_MS
        silence.forget_old(tx, workspace_id, watch.judged_hour)
    standing = {(alert.kind, alert.key): alert for alert in alerts.all_standing(tx, workspace_id)}
    for alert in standing.values():
        if _is_over(alert, found):
            alerts.resolve_alert(tx, workspace_id, alert.kind, alert.key)
    for key, failures in found.failures.items():
        total = failures.runs + (standing[RUNS_FAILED, key].count if (RUNS_FAILED, key) in standing else 0)
        _note(tx, workspace_id, RUNS_FAILED, key, Trouble(failures.text(found.automations[key].name, total), total))
    lasting = {CONNECTION_BROKEN: found.broken, OUTCOME_UNKNOWN: found.unknown, TRIGGER_SILENT: found.silent or {}}
    for kind, own in lasting.items():
        for key, trouble in own.items():
            _note(tx, workspace_id, kind, key, trouble)
    letter = telling.tell(tx, engine.services, watch, found.automations)
    tx.upsert([watch])
    return letter


def _is_over(alert: Alert, found: _Findings) -> bool:
    if alert.kind == RUNS_FAILED:
        return alert.key not in found.failures and alert.last_at < found.until - _DAY_MS
    if alert.kind == TRIGGER_SILENT:
        automation_id, _, event_name = alert.key.partition(" ")
        has_come = any(row.trigger_key == alert.key for row in found.counted.hours)
        return has_come or not silence.is_watched(found.automations[automation_id], event_name)
    if alert.kind == OUTCOME_UNKNOWN:  # one that was dismissed gives way to a new one when there are more
        trouble = found.unknown.get(alert.key)
        return trouble is None or (alert.status == "dismissed" and trouble.times > alert.count)
    return alert.kind == CONNECTION_BROKEN and alert.key not in found.broken


def _note(tx: Transaction, workspace_id: int, kind: str, key: str, trouble: Trouble) -> None:
    alerts.raise_alert(tx, workspace_id, kind, key, trouble.text)
    alert = alerts.standing(tx, workspace_id, kind, key)
    if alert and (alert.text, alert.count) != trouble:
        alert.text, alert.count, alert.last_at = trouble.text, trouble.times, tx.now
        tx.upsert([alert], only=("text", "count", "last_at"))
