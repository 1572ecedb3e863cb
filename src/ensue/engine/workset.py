"""The runs and due rows that one transaction touches: loaded together, changed in memory, stored together."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ensue.definition.plan import Plan
from ensue.engine import privacy
from ensue.engine.history import StoredHistory, decode_run, decode_strand, seal
from ensue.engine.services import Services
from ensue.engine.work import DueWork
from ensue.language.jsoncodec import dumps
from ensue.machine.state import TRIGGER, Need, Run, RunState
from ensue.store.dialect import RowLock
from ensue.store.ids import next_rank
from ensue.store.tables import Attempt, Due, Item, Listener, RunRow, StepRow, StrandRow
from ensue.store.transaction import Transaction

Id = tuple[int, str]

_RESULT = ("status", "outputs", "finished_at")


def strand_of(due_id: str) -> str:
    return due_id.partition("!")[0]


def run_of(due_or_strand_id: str) -> str:
    return strand_of(due_or_strand_id).partition("/")[0]


@dataclass(slots=True)
class OpenRun:
    row: RunRow
    state: RunState
    history: StoredHistory
    tasks_stored: int
    compiled: Plan | None = None
    exits_checked: bool = False

    def lane(self, target: str = "") -> str:
        return f"{self.row.workspace_id} {self.row.automation_id} {target}"


class Workset:
    def __init__(self, tx: Transaction, services: Services) -> None:
        self._tx = tx
        self._services = services
        self._runs: dict[Id, OpenRun] = {}
        self._dues: dict[Id, Due | None] = {}
        self._stored_strands: dict[str, str] = {}
        self.changed_dues: dict[Id, Due | None] = {}
        self.listeners: dict[tuple[int, str, str], Listener | None] = {}
        self.attempts: dict[tuple[Any, ...], Attempt] = {}
        self.freed: Counter[str] = Counter()  # by target, the calls that the database still counts as active

    def create(self, row: RunRow, run: Run, *, has_records: bool = False) -> OpenRun:
        return self._open(row, run, is_new=not has_records)

    def run(self, workspace_id: int, run_id: str) -> OpenRun:
        """A run whose root this transaction has locked."""
        if (workspace_id, run_id) not in self._runs:
            self._load_runs([(workspace_id, run_id)], None)
        return self._runs[workspace_id, run_id]

    def plan(self, run: OpenRun) -> Plan:
        if run.compiled is None:
            row = run.row
            run.compiled = self._services.registry.plan(self._tx, row.workspace_id, row.automation_id, row.version)
        return run.compiled

    def lock(self, roots: Collection[Id], lock: RowLock = "wait") -> None:
        self._load_runs([root for root in roots if root not in self._runs], lock)

    def load(self, work: Collection[DueWork], lock: RowLock) -> None:
        """Lock the runs of this work, then read what it needs. Work whose lock was skipped finds no due row."""
        roots = {(item.workspace_id, item.root_id) for item in work}
        self.lock(roots, lock)
        missing = roots - self._runs.keys()
        removed = missing - {(row.workspace_id, row.id) for row in self._tx.fetch(RunRow, missing)}
        for item in work if removed else ():
            if (item.workspace_id, item.root_id) in removed:  # by retention, long after the run had ended
                self.drop_due(item.workspace_id, item.due_id)
        ours = [item for item in work if (item.workspace_id, item.root_id) in self._runs]
        wanted = {(item.workspace_id, item.due_id) for item in ours} - self._dues.keys()
        self._dues.update(dict.fromkeys(wanted))
        self._dues.update(((due.workspace_id, due.id), due) for due in self._tx.fetch(Due, wanted))
        runs = {(workspace_id, run_of(due_id)) for workspace_id, due_id in wanted}
        self._load_runs(runs - self._runs.keys(), None)
        for row in self._tx.fetch(StrandRow, {(workspace_id, strand_of(due_id)) for workspace_id, due_id in wanted}):
            self._runs[row.workspace_id, run_of(row.id)].state.strands.setdefault(row.id, decode_strand(row.state))
            self._stored_strands[row.id] = row.state
        large = self._services.large_values
        triggers = [
            (*run, *TRIGGER) for run in runs if self._runs[run].history.cache_key(TRIGGER, "inputs") not in large
        ]
        for step in self._tx.fetch(StepRow, triggers):
            self._runs[step.workspace_id, step.run_id].history.steps[TRIGGER] = step

    def loaded_due(self, item: DueWork) -> Due | None:
        return self._dues.get((item.workspace_id, item.due_id))

    def due(self, workspace_id: int, due_id: str) -> Due | None:
        if (workspace_id, due_id) not in self._dues:
            self._dues[workspace_id, due_id] = self._tx.get(Due, workspace_id, due_id)
        return self._dues[workspace_id, due_id]

    def save_due(self, due: Due) -> None:
        self._dues[due.workspace_id, due.id] = self.changed_dues[due.workspace_id, due.id] = due

    def drop_due(self, workspace_id: int, due_id: str) -> None:
        self._dues[workspace_id, due_id] = self.changed_dues[workspace_id, due_id] = None

    def leave_active(self, due: Due) -> None:
        self.freed[due.target] += due.state == "active"
        due.job = None

    def finish_due(self, due: Due) -> None:
        self.leave_active(due)
        self.drop_due(due.workspace_id, due.id)

    def sleep(self, run: OpenRun, due_id: str, until: int, step: str | None = None, hold: str | None = None) -> None:
        self.save_due(
            Due(
                run.row.workspace_id, due_id, run.row.root_id, run.lane(), "asleep", until, next_rank(), step, hold=hold
            )
        )

    def flush(self) -> None:
        tx = self._tx
        forgetting = [run for run in self._runs.values() if run.state.run.private and run.state.run.ended]
        for run in forgetting:
            privacy.forget_header(tx, run.row, run.state.run, self.plan(run))
        changed = [run for run in self._runs.values() if _update_header(run, tx.now)]
        tx.upsert([run.row for run in changed], only=("status", "state", "finished_at", "needs"))
        self._flush_strands()
        self._flush_steps()
        for run in forgetting:
            privacy.forget_steps(tx, run.row)
        self._flush_items()
        tx.upsert(list(self.attempts.values()))
        tx.delete(Due, [key for key, due in self.changed_dues.items() if due is None])
        tx.upsert([due for due in self.changed_dues.values() if due is not None])
        tx.delete(Listener, [key for key, listener in self.listeners.items() if listener is None])
        tx.upsert([listener for listener in self.listeners.values() if listener is not None])

    def new_tasks(self) -> Counter[tuple[int, str]]:
        tasks: Counter[tuple[int, str]] = Counter()
        for run in self._runs.values():
            if run.state.run.tasks != run.tasks_stored:
                tasks[run.row.workspace_id, run.row.automation_id] += run.state.run.tasks - run.tasks_stored
        return tasks

    def _open(self, row: RunRow, run: Run, *, is_new: bool) -> OpenRun:
        history = StoredHistory(self._tx, self._services, row, run, is_new=is_new)
        state = RunState(row.id, run, history, row.contact_id, row.account_id)
        opened = self._runs[row.workspace_id, row.id] = OpenRun(row, state, history, run.tasks)
        return opened

    def _load_runs(self, keys: Collection[Id], lock: RowLock) -> None:
        for row in self._tx.fetch(RunRow, keys, lock=lock):
            self._open(row, decode_run(row.state), is_new=False)

    def _flush_strands(self) -> None:
        kept, removed = [], []
        for (workspace_id, _), run in self._runs.items():
            for strand_id, strand in run.state.strands.items():
                if strand is None:
                    removed.append((workspace_id, strand_id))
                elif (state := dumps(strand)) != self._stored_strands.get(strand_id):
                    kept.append(StrandRow(workspace_id, strand_id, state))
        self._tx.delete(StrandRow, removed)
        self._tx.upsert(kept)

    def _flush_steps(self) -> None:
        opened: list[StepRow] = []
        left: list[StepRow] = []
        amended: list[StepRow] = []
        for key, run in self._runs.items():
            for place, step in run.state.records.items():
                inputs = None if step.inputs is None else dumps(step.inputs)
                outputs = None if step.outputs is None else dumps(step.outputs)
                if step.concealed or (step.outputs and step.outputs.get("concealed")):
                    inputs, outputs = (seal(self._services.keyring, run.row, text) for text in (inputs, outputs))
                times = step.started_at, step.finished_at
                departure = None if step.departure is None else dumps(step.departure)
                row = StepRow(*key, *place, step.number, step.type, step.status, *times, departure, outputs, inputs)
                (opened if inputs is not None else left if departure else amended).append(row)
        # A step that is entered again keeps its number, and so its place in the order of the run.
        self._tx.upsert(opened, only=(*_RESULT, "departure", "started_at", "inputs"))
        self._tx.upsert(left, only=(*_RESULT, "departure"))
        self._tx.upsert(amended, only=_RESULT)

    def _flush_items(self) -> None:
        for (workspace_id, _), run in self._runs.items():
            for body_id, items in run.state.new_items.items():
                strand = run.state.strands.get(body_id.rpartition("/")[0])
                if items is None:
                    self._tx.delete(Item, [(workspace_id, body_id)])
                elif strand and strand.children:
                    waiting = range(strand.children.started, len(items))
                    self._tx.insert([Item(workspace_id, body_id, n, dumps(items[n])) for n in waiting])


def _update_header(run: OpenRun, now: int) -> bool:
    row, state = run.row, dumps(run.state.run)
    if state == row.state:
        return False
    row.state, row.status = state, run.state.run.status
    row.finished_at = (row.finished_at or now) if run.state.run.ended else None
    row.needs = None if run.state.run.test else _need(run.state.run, is_called=row.caller is not None)
    return True


def _need(header: Run, *, is_called: bool) -> Need | None:
    """A called run's failure is its caller's to deal with."""
    if header.unseen and (header.unknown or not is_called):
        return "unknown_outcome"
    return "failure" if header.ended == "error" and not (is_called or header.dismissed) else None
