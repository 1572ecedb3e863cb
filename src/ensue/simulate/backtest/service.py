"""One backtest, from start to report."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from ensue.assembly.features import CATALOG
from ensue.core import confinement
from ensue.core.errors import Invalid, Refused
from ensue.core.keyring import Keyring
from ensue.core.tables import Offset
from ensue.core.workspaces import workspace
from ensue.definition.compiler import compile_document
from ensue.definition.plan import Plan, Trigger
from ensue.definition.source import Source
from ensue.engine.history import decode_run
from ensue.engine.services import Services
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.machine.state import LIVE
from ensue.settings import Settings
from ensue.simulate.backtest import deeds, recording, stage, unknowns
from ensue.simulate.backtest.archive import Archive
from ensue.simulate.backtest.event_file import read_events
from ensue.simulate.backtest.order import Order
from ensue.simulate.backtest.replay import NEVER, Replay
from ensue.simulate.backtest.report import Assumption, Count, Failure, Report, compare
from ensue.simulate.backtest.tape import Arrival, Tape
from ensue.store.database import Database
from ensue.store.scope import OutOfScope
from ensue.store.tables import Automation, Decision, EventShape, RunRow, Version
from ensue.store.transaction import Transaction

Progress = Callable[[int], None]  # in percent
Beside = Callable[
    [Callable[[], Any]], Callable[[], Any]
]  # may start work elsewhere, and gives what waits for its result

_READ_BY_GATES = {"invoice_status_updated"}
_READING_SHARE = 10
_DAY_MS = 86_400_000


@dataclass
class _Side:
    """What one replay came to, beside its deeds."""

    decisions: dict[str, int] = field(default_factory=dict)
    waiting: int = 0
    recorded: int = 0
    assumed: dict[tuple[str, str, str], int] = field(default_factory=dict)
    failures: dict[str | None, Failure] = field(default_factory=dict)
    called: list[str] = field(default_factory=list)  # the documents


def backtest(
    settings: Settings,
    order: Order,
    folder: Path,
    progress: Progress = lambda percent: None,
    beside: Beside = lambda work: work,
) -> Report:
    """Blocks until it is done. It writes only in `folder`, where it leaves `draft.db` and `live.db`."""
    with (
        closing(Database(settings.database, lambda: order.now, exclusive=False)) as real,
        closing(Tape(folder / "tape.db")) as tape,
    ):
        real.catalog = CATALOG
        return _Backtest(settings, order, folder, Archive(real, order), tape, progress).run(beside)


class _Backtest:
    def __init__(
        self, settings: Settings, order: Order, folder: Path, archive: Archive, tape: Tape, progress: Progress
    ) -> None:
        self._settings, self._order, self._folder = settings, order, folder
        self._archive, self._tape, self._progress = archive, tape, progress
        self._keyring = Keyring.load(settings)
        self._documents = {"draft": order.draft} | ({"live": order.live} if order.live else {})
        self._plans = {s: _compiled(d) for s, d in self._documents.items()}
        self._since, self._until = order.since or 0, order.now if order.until is None else order.until
        self._notes: list[str] = []
        with archive.read() as tx:
            key = [(order.workspace_id,)]
            self._offsets = {(row.event_name, row.days): row.since for row in tx.fetch(Offset, key)}
            self._awaited = {shape.event_name for shape in tx.fetch(EventShape, key)}
            started = {name for row in tx.fetch(Automation, key) for name in loads_stored(row.event_names)}
            self._listened_for = self._awaited | started

    def run(self, beside: Beside) -> Report:
        order, tape, plans = self._order, self._tape, list(self._plans.values())
        if order.events_file:
            self._import(Path(order.events_file))
        recording.record_runs(self._archive, tape, order, self._keyring, self._since)
        if not order.events_file:
            names = unknowns.names_heard(plans) | self._awaited | _READ_BY_GATES
            recording.record_events(self._archive, tape, order, names, self._since, self._until)
        self._progress(_READING_SHARE // 2)
        with closing(self._open("draft").database) as database:
            database.migrate()
            with database.write() as tx:
                stage.furnish(tx, self._archive, tape, order, self._keyring, self._until)
        draft, live = self._replay_both(beside) if order.live else (self._replay("draft", tape), _Side())
        called = [_compiled(document) for document in {*draft.called, *live.called}]
        self._notes += unknowns.of_history(order, self._since, order.now - self._settings.retention_days * _DAY_MS)
        self._notes += unknowns.of_plans(order, CATALOG, plans + called, plans, self._listened_for)
        if draft.waiting or live.waiting:
            self._notes.append("What the runs that still wait at the end would go on to do is not counted.")
        return self._report(live, draft)

    def _open(self, side: str) -> Services:
        return stage.open_scratch(self._folder / f"{side}.db", self._settings, self._keyring, self._since)

    def _import(self, file: Path) -> None:
        order, outside, repeated, foreign = self._order, 0, 0, 0
        with self._archive.read() as tx:
            zone = workspace(tx, order.workspace_id).timezone
        for at, event in read_events(file, order.workspace_id, CATALOG, zone):
            if not self._since <= at <= (NEVER if order.until is None else order.until):
                outside += 1
                continue
            if order.locations is not None:
                try:
                    with self._archive.read() as tx:
                        confinement.place_event(tx, event)
                except (Refused, OutOfScope):
                    foreign += 1
                    continue
            repeated += not self._tape.add(at, Arrival(event))
        _, first, last = self._tape.extent()
        if first is None or last is None:
            raise Invalid(
                "None of the file's events is in the period." if outside + foreign else "The file has no events."
            )
        self._since, self._until = order.since or first, max(self._until, last)
        left_out = (outside, "outside the period"), (repeated, "with a repeated id"), (foreign, "not of your locations")
        self._notes += (f"Events of the file that were left out, {why}: {count:,}." for count, why in left_out if count)

    def _unheard(self, plan: Plan) -> Iterator[tuple[Trigger, int]]:
        for trigger in plan.triggers if not self._order.events_file else ():
            if trigger.event_name and trigger.offset is not None:
                wanted_since = self._offsets.get((trigger.event_name, trigger.offset), NEVER)
                if wanted_since > self._since:
                    yield trigger, wanted_since

    def _replay_both(self, beside: Beside) -> tuple[_Side, _Side]:
        copy = self._folder / "live-tape.db"
        self._tape.db.commit()
        shutil.copyfile(self._folder / "tape.db", copy)
        shutil.copyfile(self._folder / "draft.db", self._folder / "live.db")

        def replay_live() -> _Side:
            with closing(Tape(copy)) as tape, tape.db:
                return self._replay("live", tape)

        live = beside(replay_live)
        sides = self._replay("draft", self._tape), live()
        self._tape.take_deeds_from(copy)
        return sides

    def _replay(self, side: str, tape: Tape) -> _Side:
        services, plan, is_draft = self._open(side), self._plans[side], side == "draft"
        _, first, latest = tape.extent()
        is_scheduled = any(trigger.schedule for trigger in plan.triggers)
        start, last = (first, latest) if first and latest and not is_scheduled else (self._since, self._until)

        def tell_time(at: int) -> None:
            if is_draft:  # the other keeps about the same pace
                done = max(0, at - start) / (last - start + 1)
                self._progress(_READING_SHARE + int((95 - _READING_SHARE) * min(1, done)))

        with closing(services.database) as database:
            with database.write() as tx:
                stage.install(tx, self._order, self._documents[side], plan)
            replay = Replay(services, tape, self._order, list(self._unheard(plan)), is_draft)
            replay.play(self._until, tell_time)
            with database.read() as tx:
                names = {row.id: row.name for row in tx.fetch(Automation, [(self._order.workspace_id,)])}
                done = deeds.of_runs(tx, self._order.automation_id, names)
                tape.add_deeds((*deed[:3], is_draft, *deed[3:]) for deed in done)
                return _summary(tx, replay)

    def _report(self, live: _Side, draft: _Side) -> Report:
        totals, affected, customers = compare(self._tape, self._since)
        outcomes, assumed = sorted(live.decisions | draft.decisions), sorted(live.assumed | draft.assumed)
        return Report(
            self._order.name,
            self._order.live_version,
            format_instant(self._since),
            format_instant(self._until),
            self._tape.extent()[0],
            totals,
            {key: Count(live.decisions.get(key, 0), draft.decisions.get(key, 0)) for key in outcomes},
            Count(live.waiting, draft.waiting),
            affected,
            customers,
            list(draft.failures.values()),
            Count(live.recorded, draft.recorded),
            [Assumption(*key, live.assumed.get(key, 0), draft.assumed.get(key, 0)) for key in assumed],
            self._notes,
        )


def _compiled(document: str) -> Plan:
    return compile_document(Source.of(loads_stored(document)), CATALOG)


def _summary(tx: Transaction, replay: Replay) -> _Side:
    runs, outcome = RunRow.table.c, Decision.table.c.outcome
    side = _Side(recorded=replay.answerer.recorded, assumed=dict(replay.answerer.assumed))
    for (decided,) in tx.execute(select(outcome)):
        side.decisions[decided] = side.decisions.get(decided, 0) + 1
    side.waiting = tx.execute(select(func.count()).where(runs.call_depth == 0, runs.status.in_(LIVE))).scalar_one()
    for (state,) in tx.execute(select(runs.state).where(runs.call_depth == 0, runs.status == "error")):
        error = decode_run(state).error or {}
        side.failures.setdefault(error.get("step"), Failure(error.get("step"), 0, error.get("message") or "")).runs += 1
    called = select(runs.workspace_id, runs.automation_id, runs.version).where(runs.call_depth > 0).distinct()
    side.called = [version.document for version in tx.fetch(Version, list(map(tuple, tx.execute(called))))]
    return side
