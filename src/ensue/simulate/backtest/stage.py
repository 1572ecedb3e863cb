"""The scratch database that a replay starts from. It holds no secret of any connection, and reaches no network."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn, cast

from msgspec import structs
from sqlalchemy import event as sql_event

import ensue.assembly.tables  # noqa: F401
from ensue.assembly.features import CATALOG
from ensue.catalog.declarations import resolve
from ensue.core import connections
from ensue.core.keyring import Keyring
from ensue.core.tables import Connection, Workspace
from ensue.core.workspaces import workspace
from ensue.definition.plan import Plan
from ensue.engine.clock import VirtualClock
from ensue.engine.registry import Registry
from ensue.engine.services import Services
from ensue.engine.timers import set_schedules
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.correlation import shapes
from ensue.outbound.transports import Transports
from ensue.settings import Settings
from ensue.simulate.backtest import revisions
from ensue.simulate.backtest.archive import Archive
from ensue.simulate.backtest.order import Order
from ensue.simulate.backtest.tape import Change, LateRow, Tape
from ensue.store.database import Database
from ensue.store.schema import Row
from ensue.store.tables import Automation, EventShape, Seen, Version
from ensue.store.transaction import Transaction

ROW_TYPES = {row_type.table.name: row_type for row_type in Row.__subclasses__() if hasattr(row_type, "table")}

_AS_NOW = (
    *("shapes", "people", "segments", "topics", "removed_topics", "variants", "lookup_entries", "field_mappings"),
    *("charges", "billing_settings", "texting_settings", "domains", "mail_templates", "frequency_caps"),
    *("crm_company_links", "crm_opportunity_links", "crm_quote_links"),
)
# By table, the column that dates a row. These count from that time.
_DATED = {"suppressions": "created_at", "topic_choices": "at", "text_consents": "at", "memberships": "at"}
# Of these the replay writes the period's rows itself.
_EARLIER = {"passages": "passed_at", "counted_mails": "at"}
_BLANKED = {"people": {"password": "-"}, "domains": {"sealed_key": ""}, "charges": {"outputs": "{}"}}
_WITHHELD = "withheld"
# Only lists, alerts and retention read these indexes, and a replay has none of those.
_UNREAD_INDEXES = (
    *(f"runs_by_{each}" for each in ("status", "automation", "end", "need", "location")),
    *(f"decisions_by_{each}" for each in ("automation", "outcome", "contact", "account", "location")),
    *(f"events_by_{each}" for each in ("name", "location")),
    *(f"messages_by_{each}" for each in ("status", "location")),
)
_CACHE_KB = 16_000
# These wait for a person, and nobody answers in a replay.
_PEOPLES_GATES = ("brake", "person")


class _NoNetwork:
    def __getattr__(self, name: str) -> NoReturn:
        raise RuntimeError("a backtest reaches no network")


def open_scratch(file: Path, settings: Settings, keyring: Keyring, now: int) -> Services:
    """The keyring is the real one, since opt-outs and `once_per` keys are hashed with it."""
    clock, url = VirtualClock(now), f"sqlite:///{file}"
    catalog = replace(CATALOG, gates=tuple(gate for gate in CATALOG.gates if gate.name not in _PEOPLES_GATES))
    database = Database(url, clock.now, exclusive=False, durable=False)
    sql_event.listen(
        database.dialect.engine, "connect", lambda own, _: own.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
    )
    database.catalog = catalog
    database.hooks += (partial(resolve(hook), keyring) for hook in catalog.record_hooks)
    smtp_url = settings.smtp_url and f"smtp://{_WITHHELD}.invalid"
    settings = replace(settings, home=file.parent, database_url=url, smtp_url=smtp_url, api_key=None, secret_key=None)
    nowhere = cast(Any, _NoNetwork())
    return Services(settings, catalog, clock, database, keyring, Transports(nowhere, nowhere), Registry(catalog))


def furnish(tx: Transaction, archive: Archive, tape: Tape, order: Order, keyring: Keyring, until: int) -> None:
    """Copy what steps and gates read, as of `tx.now`, which is the period's start."""
    for name in _UNREAD_INDEXES:
        tx.connection.exec_driver_sql(f"DROP INDEX {name}")
    with archive.read() as real:
        own: Workspace = workspace(real, order.workspace_id)
        stored = connections.every(real, order.workspace_id)
    tx.insert([structs.replace(own, task_limit=None)])
    tx.insert([_without_secrets(keyring, connection) for connection in stored])
    for table in _AS_NOW:
        for rows in archive.pages(ROW_TYPES[table]):
            tx.insert([structs.replace(row, **_BLANKED.get(table, {})) for row in rows])
    for table, column in (_DATED | _EARLIER).items():
        for rows in archive.pages(ROW_TYPES[table]):
            tx.insert([row for row in rows if (getattr(row, column) or 0) < tx.now])
            for row in rows if table in _DATED else ():
                if tx.now <= getattr(row, column) <= until:
                    tape.add(getattr(row, column), LateRow(table, list(structs.astuple(row))))
    for keys in archive.pages(Seen, Seen.table.c.key > "once ", Seen.table.c.key < "once!"):
        tx.insert([key for key in keys if key.at < tx.now])
    _copy_callable(tx, archive, order)
    backdate = order.events_file is not None
    _add_records(tx, order.workspace_id, revisions.sort_revisions(archive, tape, tx.now, until, backdate=backdate))


def install(tx: Transaction, order: Order, document: str, plan: Plan) -> None:
    """Turn the document on. Nothing is armed: the deliveries of its webhooks and polls are stored events."""
    names = dumps(sorted({trigger.event_name for trigger in plan.triggers if trigger.event_name}))
    which = order.workspace_id, order.automation_id
    automation = Automation(*which, order.name, "active", True, 1, names, plan.max_runs, 1, tx.now, tx.now)
    automation.location_id = order.location_id
    tx.insert([automation])
    tx.insert([Version(*which, 1, "active", document, None, tx.now, "backtest")])
    tx.insert_new([EventShape(order.workspace_id, name, dumps(fields)) for name, fields in shapes(plan)])
    set_schedules(tx, automation, plan)


def _without_secrets(keyring: Keyring, connection: Connection) -> Connection:
    shown = CATALOG.connections[connection.kind].shown
    settings = connections.settings_of(keyring, connection).items()
    kept = {name: value if name in shown else _WITHHELD for name, value in settings if name != "headers"}
    return structs.replace(connections.with_settings(keyring, connection, kept), broken=None)


def _copy_callable(tx: Transaction, archive: Archive, order: Order) -> None:
    """The other automations can be called, but no event starts them: what they did is history."""
    for automations in archive.pages(Automation):
        for other in automations:
            if other.id != order.automation_id and other.status == "active":
                with archive.read() as real:
                    tx.insert(real.fetch(Version, [(other.workspace_id, other.id, other.version)]))
                tx.insert([structs.replace(other, event_names="[]")])


def _add_records(tx: Transaction, workspace_id: int, states: Iterable[Change]) -> None:
    rows = (revisions.as_record(tx, workspace_id, state, loads_stored(state.after)) for state in states)
    while chunk := list(islice(rows, 500)):
        tx.insert_new(chunk)
