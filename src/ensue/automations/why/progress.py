"""What a customer's runs did, and what they wait for now. A run of any size costs a bounded read."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from sqlalchemy import bindparam, case, or_, select

from ensue.automations.why import customers, wording
from ensue.automations.why.entries import Kind, Reading, Thread, Timed
from ensue.engine.history import SEALED, decode_run, decode_strand, strands_under
from ensue.language.jsoncodec import loads_stored
from ensue.store.tables import Attempt, RunRow, StepRow, StrandRow

ITEMS_SHOWN = 10  # of each step in a loop
_CHUNK = 100
_LIVE_SHOWN = 50
_LAST = 2**62
_KINDS: dict[str, Kind] = {"error": "failed", "skipped": "skipped", "outcome_unknown": "outcome_unknown"}
_SILENT = ("trigger", "variable", "set_variable", "stop", "group", "parallel")

_steps = StepRow.table.c
# Other steps' data is in no sentence, and may be a list of 100,000 items.
_DECIDES = _steps.type.in_(("condition", "wait_for_event"))
_IS_QUOTED = or_(_DECIDES, _steps.type.in_(("send_email", "send_sms")), _steps.status.in_(list(_KINDS)))
_STEPS = (
    select(
        *(_steps[name] for name in ("key", "path", "number", "type", "status", "finished_at", "departure")),
        case((_DECIDES, _steps.inputs)).label("inputs"),
        case((_IS_QUOTED, _steps.outputs)).label("outputs"),
    )
    .where(_steps.workspace_id == bindparam("workspace"), _steps.run_id == bindparam("run"))
    .where(_steps.key > bindparam("after"))
    .order_by(_steps.key, _steps.path)
    .limit(_CHUNK)
)


def runs(reading: Reading, before: str | None, count: int) -> list[Thread]:
    whose = reading.actor.workspace_id, reading.customer.subjects
    rows = customers.newest(reading.tx, RunRow, "id", "automation_id started_at", *whose, count, before)
    return [Thread(row.started_at, row.id, [row.automation_id], partial(_tell_run, reading, row.id)) for row in rows]


def waits(reading: Reading) -> Iterator[Timed]:
    """Of every live run, however long ago it began."""
    tx, column = reading.tx, RunRow.table.c
    live = select(RunRow.table).where(column.workspace_id == reading.actor.workspace_id, column.finished_at.is_(None))
    if reading.automation_id:  # as an expression, so that the subject's index is the one used
        live = live.where(column.automation_id + "" == reading.automation_id)
    live = live.order_by(column.finished_at.desc(), column.id.desc()).limit(_LIVE_SHOWN + 1)
    found = {
        r.id: r for key, id_ in reading.customer.subjects for r in tx.select(RunRow, live.where(column[key] == id_))
    }
    if len(found) > _LIVE_SHOWN:
        yield reading.entry(tx.now, "omitted", f"only the newest {_LIVE_SHOWN} of their live runs are shown as waiting")
    for run_id in sorted(found)[-_LIVE_SHOWN:]:
        row, root = found[run_id], tx.get(StrandRow, reading.actor.workspace_id, run_id)
        strands = [decode_strand(root.state), *strands_under(tx, row.workspace_id, run_id, ITEMS_SHOWN)] if root else []
        for strand in (strand for strand in strands if strand.waiting not in ("children", "turn")):
            reason = "waiting to be sent" if strand.waiting == "action" else strand.reason
            is_hidden = reading.is_withheld(row.automation_id) or (
                strand.waiting in ("postponed", "data") and decode_run(row.state).private
            )
            words = "now " + wording.waiting(strand.until, None if is_hidden else reason, reading.customer.zone)
            place = {"run_id": run_id, "step": strand.step, "iteration": strand.place[1]}
            yield reading.entry(tx.now, "waiting", words, row.automation_id, of=row, order=(0, run_id, 0), **place)


def _tell_run(reading: Reading, run_id: str) -> Iterator[Timed]:
    tx = reading.tx
    [row] = tx.fetch(RunRow, [(reading.actor.workspace_id, run_id)])
    run, is_withheld = decode_run(row.state), reading.is_withheld(row.automation_id)
    is_hidden = run.private or is_withheld

    def entry(at: int, kind: Kind, words: str, number: int, **place: Any) -> Timed:
        order = row.event_seq or _LAST, run_id, number
        words = f"in a test run, {words}" if run.test else words
        return reading.entry(at, kind, words, row.automation_id, of=row, order=order, run_id=run_id, **place)

    if row.event_seq is None or row.caller:  # otherwise its decision says so
        yield entry(
            row.started_at, "started", f"started {run_id}" + (f", called by {row.root_id}" * bool(row.caller)), 0
        )
    steps, cut = _first_steps(reading, run_id)
    attempts = defaultdict(list)
    for attempt in tx.fetch(Attempt, [(row.workspace_id, run_id, step.key, step.path) for step in steps]):
        attempts[attempt.key, attempt.path].append(attempt)
    for step in steps:
        place = {"step": step.key, "iteration": step.path}
        for at, kind, words in _setbacks(attempts[step.key, step.path], step, reading.customer.zone, is_hidden):
            yield entry(at, kind, words, step.number, **place)
        if step.finished_at is not None and (told := _result(step, is_hidden)):
            yield entry(step.finished_at, *told, step.number, **place)
    for step in cut:
        words = f"only {ITEMS_SHOWN} of this step's items are shown. For more: ensue runs {run_id}"
        yield entry(step.finished_at or row.started_at, "omitted", words, step.number, step=step.key)
    if run.ended and row.finished_at is not None:
        said = None if is_withheld else wording.ending(run.ended, run.reason, run.error)
        words = f"the run {said}" if said and said.startswith(("failed", "exited")) else f"the run ended: {said}"
        plain = "the run ended" + ("" if run.ended == "success" else f" as '{run.ended}'")
        yield entry(row.finished_at, "failed" if run.error else "ended", words if said else plain, _LAST)


def _first_steps(reading: Reading, run_id: str) -> tuple[list[Any], list[Any]]:
    """The first few records of each step, and the last one shown of each step that has more."""
    shown: list[Any] = []
    cut: list[Any] = []
    after = ""
    while True:
        rows = reading.tx.execute(_STEPS, workspace=reading.actor.workspace_id, run=run_id, after=after).all()
        groups = [list(own) for _, own in groupby(rows, lambda row: row.key)]
        if len(rows) == _CHUNK and len(groups[-1]) <= ITEMS_SHOWN:
            groups.pop()  # it may go on in the next chunk
        for own in groups:
            shown += own[:ITEMS_SHOWN]
            cut += [max(own[:ITEMS_SHOWN], key=lambda row: row.number)] if len(own) > ITEMS_SHOWN else []
        if len(rows) < _CHUNK:
            return shown, cut
        after = groups[-1][0].key


def _result(step: Any, is_hidden: bool) -> tuple[Kind, str] | None:
    if (step.type in _SILENT and step.status != "error") or (step.status == "cancelled" and step.type == "delay"):
        return None
    inputs, outputs = (
        None if is_hidden or not text or text.startswith(SEALED) else loads_stored(text)
        for text in (step.inputs, step.outputs)
    )
    left_by = loads_stored(step.departure)[0] if step.departure else None
    plain = "the pause ended" if step.type in ("delay", "snooze") else f"did {step.type}"
    kind = "timed_out" if left_by == "timed_out" else _KINDS.get(step.status, "step")
    return kind, wording.step(step.type, step.status, inputs, outputs, left_by) or plain


def _setbacks(attempts: list[Attempt], step: Any, zone: str, is_hidden: bool) -> Iterator[tuple[int, Kind, str]]:
    """Holds and failed attempts, with those in a row that had one cause as one."""

    def cause(attempt: Attempt) -> tuple[str, str | None]:
        if attempt.outcome not in ("defer", "hold", "passing", "unauthorized"):
            return "", None
        detail = {} if is_hidden else loads_stored(attempt.detail)
        return attempt.outcome, detail.get("reason") or detail.get("error")

    spells = [(why, list(own)) for why, own in groupby(sorted(attempts, key=lambda each: each.number), cause)]
    for number, ((outcome, reason), own) in enumerate(spells, 1):
        if outcome in ("defer", "hold"):
            until = spells[number][1][0].started_at if number < len(spells) else step.finished_at
            yield own[0].finished_at, "held", wording.held(until, reason, zone)
        elif outcome:
            words = "an attempt failed" if len(own) == 1 else f"{len(own)} attempts failed"
            yield own[0].finished_at, "failed", f"{words}: {reason}" if reason else words
