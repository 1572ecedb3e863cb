"""What one request needs for looking ahead, apart from the engine's own transaction and caches."""

from dataclasses import dataclass, replace

from cachetools import LRUCache
from sqlalchemy import bindparam, select

from ensue.automations.brakes import limits
from ensue.definition.plan import Plan
from ensue.engine.history import StoredHistory, decode_run, strands_under
from ensue.engine.registry import Registry
from ensue.engine.services import Services
from ensue.machine.state import Run, RunState, Strand
from ensue.store.pretence import Pretence
from ensue.store.tables import Automation, Due, RunRow
from ensue.store.transaction import Transaction

MOST_STRANDS = 500
_PEOPLES_GATES = ("person", "brake")  # what these would say is worked out without raising an alert or ending the walk

_due = Due.table.c
_OWN = (
    select(Due.table)
    .where(_due.workspace_id == bindparam("workspace"), _due.id >= bindparam("low"), _due.id < bindparam("high"))
    .order_by(_due.id)
    .limit(MOST_STRANDS + 2)
)


@dataclass(slots=True)
class Stored:
    """A live run and its due rows, with the runs that it waits for."""

    row: RunRow
    dues: dict[str, Due]
    called: dict[str, "Stored"]

    def all_dues(self) -> list[Due]:
        return [*self.dues.values(), *(due for each in self.called.values() for due in each.all_dues())]


class Sight:
    def __init__(self, tx: Transaction, services: Services, workspace_id: int, now: int) -> None:
        self.tx, self.workspace_id, self.now = Pretence(tx), workspace_id, now
        catalog = services.catalog
        gates = tuple(gate for gate in catalog.gates if gate.name not in _PEOPLES_GATES)
        self.services = replace(
            services, catalog=replace(catalog, gates=gates), registry=Registry(catalog), large_values=LRUCache(1000)
        )
        brakes = limits.in_force(self.tx, workspace_id)
        self.engaged = {(brake.kind, brake.automation_id) for brake in brakes if limits.is_engaged(self.tx, brake)}
        self.moves = 0  # of the machine, in all walks

    def plan(self, row: RunRow) -> Plan:
        return self.services.registry.plan(self.tx, row.workspace_id, row.automation_id, row.version)

    def automation(self, name: str) -> Automation | None:
        return next(iter(self.tx.fetch(Automation, [(self.workspace_id, name)], ("workspace_id", "name"))), None)

    def load(self, row: RunRow) -> Stored:
        dues = self.tx.select(Due, _OWN, workspace=row.workspace_id, low=row.id, high=row.id + "0")
        keys = [(row.workspace_id, strand.called) for strand in self.strands(self.state(row)) if strand.called]
        called = {each.id: self.load(each) for each in self.tx.fetch(RunRow, keys)}
        return Stored(row, {due.id: due for due in dues}, called)

    def state(self, row: RunRow, new: Run | None = None) -> RunState:
        """A copy of its own for each walk."""
        run = new or decode_run(row.state)
        history = StoredHistory(self.tx, self.services, row, run, is_new=new is not None)
        return RunState(row.id, run, history, row.contact_id, row.account_id)

    def strands(self, state: RunState) -> list[Strand]:
        root = state.strand(state.id)
        under = strands_under(self.tx, self.workspace_id, state.id, MOST_STRANDS) if root and root.children else []
        state.strands.update((strand.id, strand) for strand in under)
        return [root, *under] if root else []
