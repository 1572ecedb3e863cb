"""The automations that events can reach, and their compiled plans. Reloaded whenever one of them changes."""

from collections import defaultdict
from collections.abc import Sequence

from cachetools import LRUCache
from sqlalchemy import select

from ensue.catalog.declarations import Catalog
from ensue.core.events import NewEvent
from ensue.core.tables import Workspace
from ensue.definition.compiler import compile_stored
from ensue.definition.plan import Plan
from ensue.language.jsoncodec import loads_stored
from ensue.machine.correlation import Shape
from ensue.store.tables import Automation, Counter, EventShape, Version
from ensue.store.transaction import Transaction


def announce_change(tx: Transaction) -> None:
    """Have every process reload. Taken first in a change to an automation, it also puts such changes in order."""
    counters = Counter.table
    tx.execute(counters.update().where(counters.c.name == "automations").values(value=counters.c.value + 1))


class Registry:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._revision: int | None = None
        self._plans: LRUCache[tuple[int, str, int], Plan] = LRUCache(maxsize=5000)
        self._by_id: dict[tuple[int, str], Automation] = {}
        self._by_name: dict[tuple[int, str], Automation] = {}
        self._by_event: dict[tuple[int, str], list[Automation]] = {}
        self._task_limits: dict[int, int | None] = {}
        self._shapes: dict[tuple[int, str], list[Shape]] = {}

    def refresh(self, tx: Transaction, revision: int) -> None:
        if revision == self._revision:
            return
        automations = tx.select(Automation, select(Automation.table).order_by(Automation.table.c.id))
        self._by_id = {(row.workspace_id, row.id): row for row in automations}
        self._by_name = {(row.workspace_id, row.name): row for row in automations}
        self._by_event, self._shapes = defaultdict(list), defaultdict(list)
        for row in automations:
            for name in loads_stored(row.event_names) if row.status == "active" else ():
                self._by_event[row.workspace_id, name].append(row)
        for shape in tx.select(EventShape, select(EventShape.table)):
            fields = loads_stored(shape.fields)
            self._shapes[shape.workspace_id, shape.event_name].append(None if fields is None else tuple(fields))
        self._task_limits = {row.id: row.task_limit for row in tx.select(Workspace, select(Workspace.table))}
        self._revision = revision

    def by_id(self, workspace_id: int, automation_id: str) -> Automation:
        return self._by_id[workspace_id, automation_id]

    def name_of(self, workspace_id: int, automation_id: str) -> str:
        """For messages. An automation that is newer than this registry goes by its id."""
        found = self._by_id.get((workspace_id, automation_id))
        return found.name if found else automation_id

    def by_name(self, workspace_id: int, name: str) -> Automation | None:
        return self._by_name.get((workspace_id, name))

    def started_by(self, workspace_id: int, event_name: str) -> Sequence[Automation]:
        return self._by_event.get((workspace_id, event_name), ())

    def task_limit(self, workspace_id: int) -> int | None:
        return self._task_limits.get(workspace_id)

    def hears(self, event: NewEvent) -> bool:
        key = event.workspace_id, event.name
        return key in self._by_event or key in self._shapes

    def shapes(self, workspace_id: int, event_name: str) -> Sequence[Shape]:
        return self._shapes.get((workspace_id, event_name), ())

    def plan(self, tx: Transaction, workspace_id: int, automation_id: str, number: int) -> Plan:
        key = workspace_id, automation_id, number
        try:
            return self._plans[key]
        except KeyError:
            version = tx.get(Version, *key)
            assert version is not None
            plan = self._plans[key] = compile_version(version, self._catalog)
            return plan


def compile_version(version: Version, catalog: Catalog) -> Plan:
    return compile_stored(version.document, catalog)
