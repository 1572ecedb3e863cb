"""Putting history on the tape: the automation's own runs and their calls, and the events from elsewhere."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection
from hashlib import blake2b
from typing import Any

from sqlalchemy import func, select

from ensue.catalog.declarations import Action
from ensue.core.events import NewEvent
from ensue.core.keyring import Keyring
from ensue.engine.history import unseal
from ensue.engine.intake import as_sent
from ensue.features.messaging.tables import Message
from ensue.language.jsoncodec import loads_stored
from ensue.simulate.backtest.archive import Archive
from ensue.simulate.backtest.order import Order
from ensue.simulate.backtest.tape import Arrival, RecordedCall, Tape, Try
from ensue.store.tables import Attempt, RunRow, StepRow, StoredEvent
from ensue.store.transaction import Transaction

FACTS = ("to", "amount", "currency")
_ANSWERED = ("success", "passing", "permanent", "unknown", "checked")
_WRITING_RECORDS = ("ensue.features.billing.", "ensue.features.crm.")
# These name the run whose mail it was, but the reader or the mail server caused them.
MAIL_REPORTS = tuple(f"email.{what}" for what in ("delivered", "opened", "clicked", "bounced", "complained"))
_RUNS_OWN = re.compile(r"run_[0-9a-f]{22}|/answer/[\w.-]+")
_MADE_UP = re.compile(r"_[0-9a-f]{22}")
_EVENTS_AT_A_TIME = 1000
_RUNS_AT_A_TIME = 100


def fingerprint(inputs: str) -> int:
    """Equal for inputs that differ only in which run they are of."""
    return int.from_bytes(blake2b(_RUNS_OWN.sub("", inputs).encode(), digest_size=7).digest())


def content_mark(inputs: str) -> int:
    """Small enough to add up, and blind to the ids that each replay makes up for itself."""
    return zlib.crc32(_MADE_UP.sub("", _RUNS_OWN.sub("", inputs)).encode())


def place_of(origin: str, automation_id: str, step: str, path: str) -> str:
    return f"{origin} {automation_id} {step} {path}"


def origin_after(run: RunRow, causes_origin: str | None) -> str:
    """An event that a run emits has a new id in each replay, so its runs go by the outside event behind them."""
    return (run.event_id or "") if causes_origin is None else causes_origin + ("" if run.call_depth else ">")


def record_runs(archive: Archive, tape: Tape, order: Order, keyring: Keyring, since: int) -> None:
    for runs in archive.pages(RunRow):
        own = []
        for run in runs:
            if run.started_at < since or run.event_id is None:
                continue
            behind = tape.origin_of(run.cause)
            if behind is not None if run.call_depth else run.automation_id == order.automation_id:
                own.append((run, origin_after(run, behind)))
                tape.add_own_run(run.id, own[-1][1])
        for start in range(0, len(own), _RUNS_AT_A_TIME):
            with archive.read() as tx:
                _record_calls(tx, tape, keyring, {r.id: (r, o) for r, o in own[start : start + _RUNS_AT_A_TIME]})


def _record_calls(tx: Transaction, tape: Tape, keyring: Keyring, runs: dict[str, tuple[RunRow, str]]) -> None:
    attempts: dict[tuple[Any, ...], list[Attempt]] = defaultdict(list)
    for attempt in tx.fetch(Attempt, [(run.workspace_id, run.id) for run, _ in runs.values()]):
        attempts[attempt.workspace_id, attempt.run_id, attempt.key, attempt.path].append(attempt)
    for step in tx.fetch(StepRow, attempts):
        (run, origin), action = runs[step.run_id], tx.catalog.action(step.type)
        call = RecordedCall(run.id, fingerprint(unseal(keyring, run, step.inputs) or ""), {}, step.outputs, [])
        for attempt in sorted(attempts[step.workspace_id, run.id, step.key, step.path], key=lambda row: row.number):
            outcome = "unknown" if step.status == "outcome_unknown" and attempt.outcome == "interrupted" else None
            if (outcome or attempt.outcome) in _ANSWERED and (detail := loads_stored(attempt.detail)):
                call.tries.append(_try(attempt, outcome or attempt.outcome, detail, step))
                _note_span(tape, run.id, action, call.tries[-1])
                if isinstance(request := detail.get("request"), dict):
                    call.facts = {name: request[name] for name in FACTS if name in request}
        if "message" in action.tags and step.status == "success":
            message_id = loads_stored(unseal(keyring, run, step.outputs) or "{}").get("id")
            if message := message_id and tx.get(Message, run.workspace_id, message_id):
                call.marks = [message.marks, message.delivery]
        tape.add_call(place_of(origin, run.automation_id, step.key, step.path), call)


def _try(attempt: Attempt, outcome: str, detail: dict[str, Any], step: StepRow) -> Try:
    response = detail["response"] if isinstance(detail.get("response"), dict) else {}
    status = response.get("status")
    if step.status == "error" and (step.outputs or "").startswith("{"):
        status = (loads_stored(step.outputs or "").get("error") or {}).get("status")
    times, waits = (attempt.started_at, attempt.finished_at), "retry-after" in (response.get("headers") or ())
    return Try(outcome, *times, detail.get("error"), status if isinstance(status, int) else None, waits)


def _note_span(tape: Tape, run_id: str, action: Action, attempt: Try) -> None:
    if attempt.outcome == "checked" or (action.sender or "").startswith(_WRITING_RECORDS):
        tape.add_span(run_id, attempt, is_read=attempt.outcome == "checked" or action.name.startswith("get_"))


def record_events(archive: Archive, tape: Tape, order: Order, names: Collection[str], since: int, until: int) -> None:
    """Leaves out what the replay brings about itself: its schedules' occurrences, and what its runs emit."""
    events, after = StoredEvent.table.c, 0
    ours = events.workspace_id == order.workspace_id
    wanted = events.received_at.between(since, until), events.name.in_(names) | events.route.is_not(None)
    while True:
        with archive.read() as tx:  # by a range of numbers, so that no read is long however few events are wanted
            first = tx.execute(select(func.min(events.seq)).where(ours, events.seq > after)).scalar()
            if first is None:
                return
            after = first + _EVENTS_AT_A_TIME
            query = select(StoredEvent.table).where(ours, events.seq.between(first, after), *wanted)
            rows = tx.select(StoredEvent, query.order_by(events.seq))
        for row in rows:
            event = as_sent(row)
            is_made_again = tape.origin_of(event.cause) is not None and event.name not in MAIL_REPORTS
            if not is_made_again and _is_for(order, event, names):
                tape.add(row.received_at, Arrival(event))


def _is_for(order: Order, event: NewEvent, names: Collection[str]) -> bool:
    if event.only is None:
        return event.name in names
    is_occurrence = event.name == "schedule" and event.id.startswith(f"{order.automation_id}:")
    return event.only[0] == order.automation_id and not is_occurrence
