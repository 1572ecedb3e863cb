"""The engine's half of the wait primitive: listeners on correlation keys, and reading the events under those keys.

Intake holds an event's keys locked while it numbers the event and wakes their listeners. So a reader that holds the
keys too sees every event that will ever have a lower number, and any later event sees the reader's listeners.
A reader only tries for that lock; without it nothing is concluded, and it looks again shortly.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sqlalchemy import bindparam, select

from ensue.engine.latches import RUN_ENDED
from ensue.engine.workset import OpenRun
from ensue.language.jsoncodec import loads_stored
from ensue.machine.messages import Arrived, Elapsed, ExitCandidate, Occurrence
from ensue.machine.state import Strand, Watch
from ensue.store.ids import next_rank
from ensue.store.tables import Listener, RunRow, SignalRow, StoredEvent

if TYPE_CHECKING:
    from ensue.engine.driver import Driver

_LOOK_AGAIN_MS = 10
_EVENTS_PER_READ = 50
_NEVER = 2**62

_signals = SignalRow.table.c
_AFTER = (
    select(_signals.seq)
    .where(_signals.workspace_id == bindparam("workspace"), _signals.key.in_(bindparam("keys", expanding=True)))
    .where(_signals.seq > bindparam("seq"), _signals.at >= bindparam("floor"), _signals.at < bindparam("before"))
    .order_by(_signals.seq)
    .limit(_EVENTS_PER_READ)
)


def look(driver: "Driver", run: OpenRun, strand: Strand) -> None:
    """Offer a waiting strand the events that it has not seen, then time it out or leave it listening."""
    tx, watch, deadline = driver.tx, strand.watch, strand.until
    assert watch is not None and deadline is not None
    if not tx.try_lock(watch.keys, shared=True):
        driver.workset.sleep(run, strand.id, tx.now + _LOOK_AGAIN_MS, strand.step)
        return
    for event in _events(driver, run, watch, deadline):
        driver.signal(run, Arrived(strand.id, event))
        if strand.watch is not watch:
            return
    if tx.now >= deadline:
        driver.signal(run, Elapsed(strand.id))
    else:
        _listen(driver, run, strand.id, watch)
        driver.workset.sleep(run, strand.id, deadline, strand.step)


def exit_listener(run: OpenRun) -> str:
    return run.row.id + "/"


def listen_for_exit(driver: "Driver", run: OpenRun) -> None:
    if not run.state.run.ended:
        for watch in run.state.run.exits:
            _listen(driver, run, exit_listener(run), watch)
        run.exits_checked = True
        look_for_exit(driver, run)


def look_for_exit(driver: "Driver", run: OpenRun) -> None:
    tx, state = driver.tx, run.state.run
    for entry, watch in enumerate(state.exits):
        if state.ended or not watch.keys:
            continue
        is_settled, read_up_to = tx.try_lock(watch.keys, shared=True), watch.seq
        for event in _events(driver, run, watch, _NEVER):
            driver.signal(run, ExitCandidate(entry, event))
            if state.ended:
                return
        if not is_settled:
            watch.seq = read_up_to
            driver.workset.sleep(run, f"{exit_listener(run)}!{next_rank()}", tx.now + _LOOK_AGAIN_MS)


def stop(driver: "Driver", run: OpenRun, listener: str, watches: Iterable[Watch]) -> None:
    for watch in watches:
        for key in watch.keys:
            driver.workset.listeners[run.row.workspace_id, key, listener] = None


def _listen(driver: "Driver", run: OpenRun, listener: str, watch: Watch) -> None:
    workspace_id = run.row.workspace_id
    for key in watch.keys:
        row = Listener(workspace_id, key, listener, run.row.root_id, run.lane())
        driver.workset.listeners[workspace_id, key, listener] = row


def _reaches(event: StoredEvent, run: RunRow, location: str | None) -> bool:
    """`location` is the automation's. A subject's events follow it when it moves; a bare `match` has no such tie."""
    if event.location_id == run.location_id or (event.name == RUN_ENDED and event.route):
        return True
    return location is None and bool(run.contact_id or run.account_id or not (run.location_id and event.location_id))


def _events(driver: "Driver", run: OpenRun, watch: Watch, before: int) -> Iterator[Occurrence]:
    tx, workspace_id, seq = driver.tx, run.row.workspace_id, watch.seq
    while True:
        bounds = {"seq": seq, "floor": watch.floor, "before": before}
        numbers = tx.execute(_AFTER, workspace=workspace_id, keys=watch.keys, **bounds).scalars().all()
        for seq in dict.fromkeys(numbers):
            with tx.within(None):
                row = tx.get(StoredEvent, workspace_id, seq)
            if row and _reaches(row, run.row, driver.workset.plan(run).location):
                payload = loads_stored(row.payload)
                yield Occurrence(seq, row.id, row.name, row.received_at, payload)
        if len(numbers) < _EVENTS_PER_READ:
            return
