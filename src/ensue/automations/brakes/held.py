"""What the brakes hold: listing it, and releasing or discarding it a chunk at a time."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, select

from ensue.automations import listing
from ensue.automations.brakes import limits
from ensue.automations.kinds import kind_of
from ensue.automations.upcoming.entries import Entry, details, entry_id, split_id, who
from ensue.catalog.declarations import Catalog
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.engine import effects
from ensue.engine.cycle import Cycle
from ensue.engine.engine import Engine
from ensue.engine.history import decode_run
from ensue.engine.work import Fire
from ensue.engine.workset import run_of
from ensue.machine.state import target_of
from ensue.store.paging import Page, Paging, page
from ensue.store.tables import Due, RunRow
from ensue.store.transaction import Transaction

Verdict = Literal["release", "discard"]

_CHUNK = 200
_due = Due.table.c


class Decided(Struct):
    count: int
    not_held: list[str]  # of the ids that were given


def held(tx: Transaction, actor: Actor, catalog: Catalog, paging: Paging, kind: str | None) -> Page[Entry]:
    """Brake by brake, oldest first."""
    prefix = limits.HOLD_PREFIX + (f"{kind} " if kind else "")
    dues = page(tx, Due, ("hold",), paging, *limits.held_under(actor.workspace_id, prefix), ascending=True)
    rows = {row.id: row for row in tx.fetch(RunRow, {(due.workspace_id, run_of(due.id)) for due in dues.data})}
    names = listing.names(tx, actor, {row.automation_id for row in rows.values()})

    def view(due: Due) -> Entry:
        row, effect = rows[run_of(due.id)], effects.effect_of(due)
        of_kind = kind_of(catalog.carrier(catalog.action(due.action or ""), effect))
        about = names[row.automation_id], row.id, due.step or "", row.contact_id, row.account_id
        shown = {} if decode_run(row.state).private else details(effect)
        return Entry(_id_of(due), None, of_kind, "held", False, ["the brake being released"], *about, **shown)

    return dues.map(view)


async def decide_all(engine: Engine, actor: Actor, verdict: Verdict, kind: str, automation: str | None) -> Decided:
    """All that one brake holds now. What arrives meanwhile stays held, since nobody has seen it."""

    def bounds(tx: Transaction) -> tuple[ColumnElement[bool], ...]:
        ours = limits.held_under(actor.workspace_id, limits.hold_prefix(limits.find(tx, actor, kind, automation)))
        last = tx.execute(select(_due.hold).where(*ours).order_by(_due.hold.desc()).limit(1)).scalar()
        return *ours, _due.hold <= (last or "")

    oldest = select(Due.table).where(*await engine.read(bounds)).order_by(_due.hold).limit(_CHUNK)

    def decide_chunk(cycle: Cycle) -> tuple[int, bool]:
        dues = cycle.tx.select(Due, oldest)
        return len(_decide(cycle, actor, verdict, dues)), len(dues) == _CHUNK

    total, has_more = 0, True
    while has_more:
        count, has_more = await engine.operate(decide_chunk)
        total += count
    await engine.write(lambda tx: limits.resolve_alerts(tx, actor.workspace_id))
    return Decided(total, [])


async def decide_chosen(engine: Engine, actor: Actor, verdict: Verdict, ids: Sequence[str]) -> Decided:
    def decide_chunk(chunk: Sequence[str], cycle: Cycle) -> list[str]:
        dues = []
        for run_id in {split_id(each)[0] for each in chunk}:
            own = _due.workspace_id == actor.workspace_id, _due.id >= run_id, _due.id < run_id + "0"
            dues += [due for due in cycle.tx.select(Due, select(Due.table).where(*own)) if _id_of(due) in chunk]
        return _decide(cycle, actor, verdict, dues)

    if not all(each.isprintable() for each in ids):
        raise Invalid("'ids' must be ids from the list of held effects.")
    done: set[str] = set()
    for start in range(0, len(ids), _CHUNK):
        done.update(await engine.operate(partial(decide_chunk, ids[start : start + _CHUNK])))
    await engine.write(lambda tx: limits.resolve_alerts(tx, actor.workspace_id))
    return Decided(len(done), [each for each in ids if each not in done])


def is_braked(due: Due) -> bool:
    return (due.hold or "").startswith(limits.HOLD_PREFIX)


def _decide(cycle: Cycle, actor: Actor, verdict: Verdict, dues: Sequence[Due]) -> list[str]:
    driver, done = cycle.driver, []
    work = [Fire(due.workspace_id, due.id, due.root_id) for due in dues]
    driver.workset.load(work, "wait")
    for item in work:
        if due := driver.workset.loaded_due(item):
            run, strand = driver.open(due)  # read again under the run's lock: it may have ended, or been decided
            if strand is None:
                driver.workset.finish_due(due)
            elif is_braked(due):
                if verdict == "release":
                    effects.let_go(driver, run, due, f"released from the brake by {who(actor)}", past_brakes=True)
                else:
                    effects.discard(driver, run, due, f"discarded at the brake by {who(actor)}")
                done.append(_id_of(due))
            driver.drive()
    return done


def _id_of(due: Due) -> str:
    return entry_id(run_of(due.id), target_of((due.step or "", due.path)))
