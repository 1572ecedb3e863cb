"""The history that bench/history.py reads: a thousand real runs and one row of each other list, copied in SQL.

A fifth of the runs wait, and a tenth are one customer's. What is "rare" is older than every copy, or sorts after them,
which is the worst case for a filter without an index.
"""

import time
from collections.abc import Iterator
from typing import Any

from msgspec import structs
from sqlalchemy import Connection, Engine, create_engine, text

import ensue
from ensue.assembly.tables import metadata
from ensue.automations.alert_tables import Alert
from ensue.automations.editing_tables import Comment
from ensue.core import tables as core
from ensue.core.identity_tables import AuditEntry, AuditTarget
from ensue.features.audience.tables import Membership, Segment, Suppression
from ensue.features.crm.sync.tables import Conflict, Pair, Pending, Sync
from ensue.features.crm.tables import CompanyLink
from ensue.features.data.tables import Bucket, LookupEntry
from ensue.store.schema import Row

RUNS = 1000
_OF_RUNS = "events", "decisions", "runs", "steps", "attempts", "strands", "due", "messages"
_BY_RUN = dict.fromkeys(("run_id", "root_id"), ("run_",))
# By column: the beginnings of the ids that it may hold.
_RENAMED = _BY_RUN | {"id": ("run_", "evt_", "mail_"), "event_id": ("evt_",), "address": ("person",)}
_RENAMED |= {"contact_id": ("con_",), "account_id": ("acct_",)}
_STEPPED = {"seq": 10 * RUNS, "event_seq": 10 * RUNS, "due_at": 1000}
_NUMBER = "#"  # in a row's text, where each copy has its own number
_COUNT = -1  # likewise, in place of an integer


def connect(url: str) -> Engine:
    return create_engine(url.replace("postgresql://", "postgresql+psycopg://"))


def _document(name: str, *steps: dict[str, Any], **trigger: str) -> dict[str, Any]:
    start = {"key": "start", "type": "trigger", "config": {"event_name": name, **trigger}}
    mail = {"key": "mail", "type": "send_email", "config": {"from": "a@example.com", "subject": name, "text": "Hi"}}
    return {"name": name, "steps": [start, *steps, mail]}


def _play(client: ensue.Client, events: list[dict[str, Any]]) -> None:
    client.send_batch(events)
    while client.request("GET", "/runs", status="running", limit=1)["data"]:
        time.sleep(0.1)


def seed(client: ensue.Client) -> None:
    """The rare runs come first, and then those that are to be copied."""
    client.apply(_document("welcome"), on=True)
    client.apply(_document("later", {"key": "pause", "type": "delay", "config": {"duration": "3 days"}}), on=True)
    client.apply(_document("ask", {"key": "ok", "type": "wait_for_approval", "config": {"title": "Send?"}}), on=True)
    client.apply(_document("braked"), on=True)
    client.request("PUT", "/brakes/emails", {"limit": 1, "automation": "braked"})
    client.apply(_document("picky", condition="false"), on=True)
    client.apply(_document("rare", condition="amount > 100"), on=True)
    client.put_records("location", ({"id": name, "name": name} for name in ("main", "quiet", "empty")))
    rare = {"id": "rare", "email": "rare@example.com", "account_id": "rare-account", "location_id": "quiet"}
    client.put_records("account", [{"id": "rare-account", "location_id": "quiet"}])
    client.request("POST", "/contacts", rare)
    client.request("POST", "/contacts", {"id": "regular", "email": "regular@example.com"})
    invoice = {"currency": "USD", "amount": 10}
    client.put_records("invoice", [{"id": "a", "accountId": "rare-account", "status": "void", **invoice}])
    client.put_records("invoice", [{"id": "inv_0", "accountId": "acct_0", "status": "paid", **invoice}])
    for n in range(100):
        person = {"id": f"con_{n}", "email": f"person.{n}@example.com", "account_id": f"acct_{n}"}
        client.request("POST", "/contacts", person | {"location_id": "main"})
    payloads = ({"amount": amount, "accountId": "rare-account"} for amount in (80, 150))
    events = [{"name": "rare", "contact_id": "rare", "payload": payload} for payload in payloads]
    _play(client, [*events, {"name": "welcome"}])  # which fails, having no recipient
    names = ["welcome"] * 80 + ["later"] * 18 + ["ask", "braked"]
    who = ["regular" if n < RUNS // 10 else f"con_{n % 100}" for n in range(RUNS)]
    client.send_batch([{"name": "picky", "contact_id": each} for each in who[::10]])
    _play(client, [{"name": names[n % 100], "contact_id": each} for n, each in enumerate(who)])
    assert len(client.request("GET", "/runs", status="error")["data"]) == 1


def fill(url: str, size: int) -> None:
    """Bring the runs and every other list to `size`. No server may be running."""
    database = connect(url)
    with database.begin() as connection:
        run = connection.exec_driver_sql
        is_sqlite = database.name == "sqlite"
        run("PRAGMA cache_size = -500000" if is_sqlite else "SET maintenance_work_mem = '500MB'")
        common, rare = _common_rows(connection), _rare_rows(connection)
        tables = {*_OF_RUNS, *(row.table.name for row in common)}
        indexes = [index for table in tables for index in metadata.tables[table].indexes]
        for index in indexes:  # building one afterwards is several times as fast
            index.drop(connection)
        run("CREATE TEMPORARY TABLE numbers (n bigint PRIMARY KEY, padded text)")
        counting = f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {size})"
        run(f"INSERT INTO numbers {counting} SELECT n, 'z' || substr(CAST(100000000 + n AS text), 2) FROM c")
        _copy_runs(connection, size // RUNS - 1)
        for row in common:
            _repeat(connection, row, size)
        for row in rare:
            connection.execute(row.table.insert().values(structs.asdict(row)))
        for index in indexes:
            index.create(connection)
    if not is_sqlite:  # as autovacuum would have by now
        with database.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    database.dispose()


def _copy_runs(connection: Connection, copies: int) -> None:
    def value(table: str, column: str) -> str:
        sql = f's."{column}"'
        for prefix in ("run_",) if (table, column) == ("strands", "state") else _RENAMED.get(column, ()):
            sql = f"replace({sql}, '{prefix}', '{prefix}' || padded)"
        if column == "hold":
            return f"{sql} || padded"
        return f"{sql} + n * {_STEPPED[column]}" if column in _STEPPED else sql

    seq = connection.exec_driver_sql("SELECT min(seq) FROM events WHERE name = 'picky'").scalar_one()
    of_run = f"IN (SELECT id FROM runs WHERE event_seq >= {seq})"
    kept = {"events": f"seq >= {seq}", "due": f"root_id {of_run}", "strands": f"id {of_run}"}
    kept |= dict.fromkeys(("decisions", "runs"), f"event_seq >= {seq}")
    for table in _OF_RUNS:
        where = kept.get(table, f"run_id {of_run}")
        connection.exec_driver_sql(f"CREATE TEMPORARY TABLE seed_{table} AS SELECT * FROM {table} WHERE {where}")
    for table in _OF_RUNS:
        values = ", ".join(value(table, column.name) for column in metadata.tables[table].columns)
        numbers = f"SELECT * FROM numbers WHERE n <= {copies} ORDER BY n"
        # A lateral read keeps PostgreSQL to the order of the copies, which is that of real history.
        each = f"seed_{table}" if connection.dialect.name == "sqlite" else _lateral(table)
        connection.exec_driver_sql(f"INSERT INTO {table} SELECT {values} FROM ({numbers}) c CROSS JOIN {each} s")


def _lateral(table: str) -> str:
    return f"LATERAL (SELECT * FROM seed_{table} WHERE c.n > 0 OFFSET 0)"


def _repeat(connection: Connection, row: Row, size: int) -> None:
    def value(name: str, given: Any) -> str:
        if isinstance(given, str) and _NUMBER in given:
            return f"replace(:{name}, '{_NUMBER}', padded)"
        return "1600000000000 + n" if given == _COUNT else f":{name}"

    fields = structs.asdict(row)
    values = ", ".join(value(*field) for field in fields.items())
    connection.execute(text(f"INSERT INTO {row.table.name} SELECT {values} FROM numbers ORDER BY n"), fields)


def _record(connection: Connection, kind: str, id_: str, **changes: Any) -> core.Record:
    found = connection.execute(core.Record.table.select().filter_by(kind=kind, id=id_)).one()
    return structs.replace(core.Record(*found), **changes)


def _welcome(connection: Connection) -> str:
    return str(connection.exec_driver_sql("SELECT id FROM automations WHERE name = 'welcome'").scalar_one())


def _common_rows(connection: Connection) -> list[Row]:
    now, email = int(time.time() * 1000), "person.#@example.com"
    contact = {"id": "con_#", "handle": email, "account_id": "acct_#", "data": f'{{"email":"{email}"}}'}
    return [
        _record(connection, "account", "rare-account", id="acct_#", location_id="main", data="{}"),
        _record(connection, "contact", "con_0", **contact),
        _record(connection, "invoice", "inv_0", id="inv_#", account_id="acct_#"),
        core.Revision(1, "contact", "regular", _COUNT, now, "bench", "{}"),
        AuditEntry(1, "audit_#", _COUNT, "key_1", "bench", None, "put_record", '{"kind":"invoice"}'),
        AuditTarget(1, "invoice", _COUNT, "audit_#"),
        Membership(1, "seg_all", "con_#", now),
        Suppression(1, "#", "sup_#", email, "unsubscribe", None, now),
        LookupEntry(1, "plans", "contact", "con_#", "plan", "1", False, None, now),
        Bucket(1, "bucket_#", 1, 0),
        Alert(1, "alert_#", "runs_failed", "#", "A run failed.", now, now, "resolved", 1, now, now),
        Comment(1, _welcome(connection), "cmt_#", "mail", "Shorter?", "bench", 1, now, "resolved"),
        CompanyLink(1, "crm", "acct_#", "#"),
        Pair(1, "busy", "left_#", "right_#", email=email),
        Conflict(1, "busy", "#", now, "left_#", "right_#", email, 0, '{"field":"phone","kept":"1","lost":"2"}'),
        Pending(1, "busy", 0, "left_#", now),
    ]


def _rare_rows(connection: Connection) -> Iterator[Row]:
    now = int(time.time() * 1000)
    yield AuditEntry(1, "audit_0", 1, "key_0", "rare", None, "login", '{"person":"rare"}')
    yield AuditTarget(1, "rare", 1, "audit_0")
    yield Segment(1, "seg_all", "all", now)
    yield Suppression(1, "0", "sup_0", "gone@example.com", "complaint", None, now)
    yield LookupEntry(1, "rare", "contact", "rare", "plan", "1", False, None, now)
    yield Alert(1, "alert_0", "runs_failed", "0", "A run failed.", now, now, "dismissed", 1, now, now)
    yield Comment(1, _welcome(connection), "cmt_zz", "mail", "Longer?", "bench", 1, now)
    yield core.Connection(1, "crm", "hubspot", "", None, now, now)  # with no settings, so it calls nothing
    yield from (Sync(1, name, name, "crm", "crm", "[]", "1 minute") for name in ("busy", "quiet"))
    yield Pair(1, "busy", "rare", "rare", email="rare@example.com")
    yield Pending(1, "busy", 1, "rare", now, problem="It has no email.")
