"""What this process has done, for Prometheus and for the log. Nothing is counted until it has committed."""

import logging
from dataclasses import dataclass, field

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from sqlalchemy import func, select

from ensue.engine.lanes import CALLS_OUT, in_state
from ensue.engine.registry import Registry
from ensue.machine.state import Run
from ensue.store.tables import Due, RunRow
from ensue.store.transaction import Transaction

log = logging.getLogger(__name__)

_LATENESS_BUCKETS = (0.01, 0.05, 0.25, 1, 5, 30, 300, 3600)


@dataclass(slots=True)
class Tally:
    """What one transaction did."""

    events: int = 0
    decisions: list[str] = field(default_factory=list)
    attempts: list[tuple[str, str]] = field(default_factory=list)  # action and outcome
    unknown: list[tuple[str, str, str]] = field(default_factory=list)  # run, step and cause
    runs: list[tuple[RunRow, Run]] = field(default_factory=list)
    lateness: list[int] = field(default_factory=list)


class Metrics:
    def __init__(self) -> None:
        self._registry = ours = CollectorRegistry()
        ProcessCollector(registry=ours)
        self._events = Counter("ensue_events", "Events stored.", registry=ours)
        self._decisions = Counter("ensue_decisions", "Decisions about events.", ["outcome"], registry=ours)
        self._attempts = Counter("ensue_attempts", "Attempts at effects.", ["action", "outcome"], registry=ours)
        self._unknown = Counter("ensue_unknown_outcomes", "Effects that ended as outcome_unknown.", registry=ours)
        self._runs = Counter("ensue_runs_finished", "Runs that have ended.", ["status"], registry=ours)
        self._lateness = Histogram(
            "ensue_timer_lateness_seconds", "How late timers fire.", buckets=_LATENESS_BUCKETS, registry=ours
        )
        self._backlog = Gauge("ensue_backlog", "Work that is due and not begun, in all processes.", registry=ours)
        self._backlog_age = Gauge("ensue_backlog_age_seconds", "How long the oldest of it has been due.", registry=ours)
        self._calls = Gauge("ensue_calls_under_way", "Effects handed out, in all processes.", registry=ours)

    def count(self, tally: Tally, automations: Registry) -> None:
        self._events.inc(tally.events)
        for outcome in set(tally.decisions):
            self._decisions.labels(outcome).inc(tally.decisions.count(outcome))
        for attempt in set(tally.attempts):
            self._attempts.labels(*attempt).inc(tally.attempts.count(attempt))
        for milliseconds in tally.lateness:
            self._lateness.observe(milliseconds / 1000)
        for run_id, step, cause in tally.unknown:
            self._unknown.inc()
            log.warning("an outcome is unknown", extra={"run": run_id, "step": step, "cause": cause})
        for row, run in tally.runs:
            self._runs.labels(run.status).inc()
            if run.error:  # its message may quote a customer's data, so that stays in the run's record
                name = automations.name_of(row.workspace_id, row.automation_id)
                log.warning("a run failed", extra={"run": row.id, "automation": name, "step": run.error["step"]})

    def exposition(self, tx: Transaction) -> bytes:
        due = Due.table.c
        waiting = select(func.count(), func.min(due.due_at))
        parts = [waiting.where(in_state("ready")), waiting.where(in_state("asleep"), due.due_at <= tx.now)]
        counts, oldest = zip(*(tx.execute(part).one() for part in parts), strict=True)
        self._backlog.set(sum(counts))
        self._backlog_age.set(max((tx.now - at for at in oldest if at is not None), default=0) / 1000)
        self._calls.set(tx.execute(select(func.count()).where(*CALLS_OUT)).scalar_one())
        return generate_latest(self._registry)
