"""Moving live runs to an automation's active version, a page at a time."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Sequence
from functools import lru_cache, partial
from typing import Any

from msgspec import Struct
from sqlalchemy import select

from ensue.automations import control, lifecycle, move_rules
from ensue.automations.move_rules import Edition, Standing, Verdict
from ensue.core.access import Actor
from ensue.core.errors import WrongState
from ensue.definition.diff import steps_by_key
from ensue.engine import listening
from ensue.engine.cycle import Cycle
from ensue.engine.engine import Engine
from ensue.engine.history import decode_run, decode_strand, strands_under
from ensue.engine.registry import compile_version
from ensue.engine.workset import OpenRun
from ensue.language.jsoncodec import loads_stored
from ensue.machine.messages import Moved
from ensue.machine.state import LIVE, Move, Run, Strand
from ensue.store.paging import Paging, each_of, page
from ensue.store.tables import Automation, RunRow, StepRow, StrandRow
from ensue.store.transaction import Transaction

_READ_AT_ONCE, _MOVED_AT_ONCE, _EXAMPLES = 1000, 100, 3


class Staying(Struct):
    count: int
    reason: str
    examples: list[str]  # run ids


class MoveReport(Struct):
    version: int
    movable: int  # in a preview, those that can move; otherwise those that did
    staying: list[Staying]


def edition(tx: Transaction, automation: Automation, number: int) -> Edition:
    version = lifecycle.find_version(tx, automation, number)
    return Edition(compile_version(version, tx.catalog), steps_by_key(loads_stored(version.document)))


class _Judge:
    def __init__(self, tx: Transaction, actor: Actor, name: str, version: int | None) -> None:
        self.automation: Automation = lifecycle.find(tx, actor, name)
        if self.automation.status != "active" or self.automation.version is None:
            raise WrongState(f"'{self.automation.name}' has no active version to move runs to.")
        if version not in (None, self.automation.version):
            raise WrongState(f"The active version is {self.automation.version}, not {version}. Preview the move again.")
        self.version = self.automation.version
        self._editions: dict[int, Edition] = {}
        self._verdict = lru_cache(1000)(
            lambda lived, run: move_rules.verdict([self._editions[n] for n in lived], self._editions[self.version], run)
        )

    def verdict(self, tx: Transaction, row: RunRow, run: Run, strands: Sequence[Strand], reached: set[str]) -> Verdict:
        lived = (*(move.version for move in run.moves), row.version)
        for number in {*lived, self.version} - self._editions.keys():
            self._editions[number] = edition(tx, self.automation, number)
        if run.test:
            return Verdict("are test runs", {})
        at = frozenset(strand.step for strand in strands if strand.step)
        return self._verdict(lived, Standing(run.trigger, at, frozenset(reached), frozenset(run.passed)))


async def move(engine: Engine, actor: Actor, name: str, version: int | None, *, preview: bool) -> MoveReport:
    """`version` guards against moving to another one than was previewed."""
    judge = await engine.read(lambda tx: _Judge(tx, actor, name, version))
    counts, examples = Counter[str | None](), defaultdict[str | None, list[str]](list)
    async for rows in _live_runs(engine, judge, _READ_AT_ONCE if preview else _MOVED_AT_ONCE):
        verdicts = await (
            engine.read(partial(_look, judge, rows)) if preview else engine.operate(partial(_move, judge, actor, rows))
        )
        for run_id, reason in verdicts.items():
            counts[reason] += 1
            examples[reason] = [*examples[reason], run_id][:_EXAMPLES]
    staying = [Staying(count, reason, examples[reason]) for reason, count in counts.most_common() if reason]
    return MoveReport(judge.version, counts[None], staying)


async def _live_runs(engine: Engine, judge: _Judge, size: int) -> AsyncIterator[list[RunRow]]:
    automation, is_behind = judge.automation, RunRow.table.c.version != judge.version
    live = each_of(RunRow, "status", LIVE)
    ours: dict[str, Any] = {"workspace_id": automation.workspace_id, "automation_id": automation.id}
    paging: Paging | None = Paging(size)
    while paging:
        found = await engine.read(
            partial(lambda paging, tx: page(tx, RunRow, ("id",), paging, is_behind, any_of=live, **ours), paging)
        )
        yield found.data
        paging = Paging(size, found.next) if found.next else None


def _look(judge: _Judge, rows: Sequence[RunRow], tx: Transaction) -> dict[str, str | None]:
    roots = {row.id: decode_strand(row.state) for row in tx.fetch(StrandRow, [(r.workspace_id, r.id) for r in rows])}
    reached, verdicts = _reached(tx, rows), {}
    for row in rows:
        if root := roots.get(row.id):
            strands = [root, *(strands_under(tx, row.workspace_id, row.id) if root.children else ())]
            verdicts[row.id] = judge.verdict(tx, row, decode_run(row.state), strands, reached[row.id]).obstacle
    return verdicts


def _move(judge: _Judge, actor: Actor, rows: Sequence[RunRow], cycle: Cycle) -> dict[str, str | None]:
    tx = cycle.tx
    cycle.driver.workset.lock({(row.workspace_id, row.root_id) for row in rows})
    reached, verdicts = _reached(tx, rows), {}
    for row in rows:
        run = control.open_run(cycle, actor, row.id)
        root = run.state.strand(row.id)
        if root is None or run.state.run.ended or run.row.version == judge.version:
            continue
        strands = [root, *(run.state.strands_under(row.id) if root.children else ())]
        keys = reached[row.id] | {key for key, _ in run.state.records}
        verdicts[row.id], passed = judge.verdict(tx, run.row, run.state.run, strands, keys)
        if verdicts[row.id] is None:
            _change_version(cycle, run, Moved(Move(run.row.version, tx.now, actor.name), passed), judge.version)
    return verdicts


def _change_version(cycle: Cycle, run: OpenRun, moved: Moved, version: int) -> None:
    driver = cycle.driver
    listening.stop(driver, run, listening.exit_listener(run), run.state.run.exits)
    run.row.version, run.compiled = version, None
    cycle.tx.upsert([run.row], only=("version",))
    driver.signal(run, moved)
    driver.drive()


def _reached(tx: Transaction, rows: Sequence[RunRow]) -> dict[str, set[str]]:
    steps, found = StepRow.table.c, defaultdict(set)
    ours = select(steps.run_id, steps.key).distinct().where(steps.run_id.in_([row.id for row in rows]))
    for run_id, key in tx.execute(ours.filter_by(workspace_id=rows[0].workspace_id)) if rows else ():
        found[run_id].add(key)
    return found
