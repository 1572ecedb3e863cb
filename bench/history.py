"""Reading with much history against reading with little: python bench/history.py [--large N] [--database URL]

A thousand real runs are copied in SQL. A fifth of them are parked, and a tenth are one customer's. What is "rare" is
older than every copy, which is the worst case for a filter without an index. The database must be empty.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from typing import Any

import httpx
from on_ensue import KEY, serving
from sqlalchemy import Connection, Engine, create_engine

import ensue
from ensue.assembly.tables import metadata

RUNS = 1000
_COPIES_PER_COMMIT = 5
_TABLES = "events", "decisions", "runs", "steps", "attempts", "strands", "due", "messages", "records", "audit_entries"
# By column: the beginnings of the ids that it may hold.
_RENAMED = {
    "id": ("run_", "evt_", "con_", "acct_", "inv_", "mail_", "audit_"),
    "state": ("run_",),
    "run_id": ("run_",),
    "root_id": ("run_",),
    "event_id": ("evt_",),
    "contact_id": ("con_",),
    "account_id": ("acct_",),
    "handle": ("person",),
    "address": ("person",),
    "data": ("person", "acct_"),
}
PAGES = (
    "why?customer=rare",
    "why?customer=regular",
    "why?customer=regular&automation=rare",
    "why?customer=rare-account",
    "why?customer=nobody@example.com",
    *("upcoming", "attention", "questions", "runs?needs=failure"),
    *(f"runs?{each}" for each in ("", "status=error", "automation=rare", "contact=rare", "account=rare-account")),
    *(
        "runs?automation=welcome&status=error",
        "runs?automation=rare&status=success",
        "runs?contact=rare&status=success",
    ),
    *(f"events?{each}" for each in ("", "name=rare", "contact=rare", "account=rare-account")),
    *(f"decisions?{each}" for each in ("", "outcome=condition_not_met", "automation=rare", "contact=rare")),
    *("decisions?account=rare-account", "decisions?contact=rare&automation=welcome"),
    *("messages", "messages?status=test_inbox", "messages?status=failed", "contacts", "contacts?account=rare-account"),
    *(f"records/invoice?{each}" for each in ("", "status=void", "account=rare-account")),
    *(
        f"audit?{each}"
        for each in ("", "operation=apply_automation", "actor=nobody", "target=rare", "until=2020-01-01T00:00:00Z")
    ),
)


def document(name: str, *steps: dict[str, Any], **trigger: str) -> dict[str, Any]:
    start = {"key": "start", "type": "trigger", "config": {"event_name": name, **trigger}}
    mail = {"key": "mail", "type": "send_email", "config": {"from": "a@example.com", "subject": name, "text": "Hi"}}
    return {"name": name, "steps": [start, *steps, mail]}


def play(client: ensue.Client, events: list[dict[str, Any]]) -> None:
    client.send_batch(events)
    while client.request("GET", "/runs", status="running", limit=1)["data"]:
        time.sleep(0.1)


def seed(client: ensue.Client, database: Engine) -> None:
    client.apply(document("welcome"), on=True)
    client.apply(document("later", {"key": "pause", "type": "delay", "config": {"duration": "3 days"}}), on=True)
    for n in range(100):
        person = {"id": f"con_{n}", "email": f"person.{n}@example.com", "account_id": f"acct_{n}"}
        client.request("POST", "/contacts", person)
        invoice = {"accountId": f"acct_{n}", "status": "paid", "currency": "USD", "amount": 10}
        client.request("PUT", f"/records/invoice/inv_{n}", invoice)
    client.request("POST", "/contacts", {"id": "regular", "email": "regular@example.com"})
    who = ["regular" if n < RUNS // 10 else f"con_{n % 100}" for n in range(RUNS)]
    play(client, [{"name": "welcome" if n % 5 else "later", "contact_id": each} for n, each in enumerate(who)])
    with database.begin() as connection:
        for table in _TABLES:
            ours = {"records": " WHERE id <> 'regular' AND kind <> 'location'"}.get(table, "")
            connection.exec_driver_sql(f"CREATE TABLE seed_{table} AS SELECT * FROM {table}{ours}")
    client.apply(document("rare", condition="amount > 100"), on=True)
    client.request("POST", "/contacts", {"id": "rare", "email": "rare@example.com", "account_id": "rare-account"})
    rare = [
        {"name": "rare", "contact_id": "rare", "payload": {"amount": amount, "accountId": "rare-account"}}
        for amount in (80, 150)
    ]
    play(client, [*rare, {"name": "welcome"}])  # which fails, having no recipient


def copy(connection: Connection, number: int) -> None:
    def value(column: str) -> str:
        sql = f'"{column}"'
        for prefix in _RENAMED.get(column, ()):
            sql = f"replace({sql}, '{prefix}', '{prefix}z{number:06}')"
        step = {"seq": 10 * RUNS, "event_seq": 10 * RUNS, "due_at": 1000}.get(column)
        return f"{sql} + {number * step}" if step else sql

    for table in _TABLES:
        columns = [column.name for column in metadata.tables[table].columns]
        names, values = ", ".join(f'"{name}"' for name in columns), ", ".join(map(value, columns))
        connection.exec_driver_sql(f"INSERT INTO {table} ({names}) SELECT {values} FROM seed_{table}")


def fill(database: Engine, have: int, want: int) -> None:
    for start in range(have // RUNS, want // RUNS, _COPIES_PER_COMMIT):
        with database.begin() as connection:
            for number in range(start, min(start + _COPIES_PER_COMMIT, want // RUNS)):
                copy(connection, number)
    if database.name == "postgresql":  # as autovacuum would have by now
        with database.begin() as connection:
            connection.exec_driver_sql("ANALYZE")


def milliseconds(http: httpx.Client, page: str) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        answer = http.get(page)
        times.append((time.perf_counter() - start) * 1000)
        if answer.status_code != (404 if "nobody@" in page else 200):
            print(f"{page}: {answer.status_code} {answer.text[:200]}")
            return float("nan")
    return statistics.median(times)


def measure(base: str, url: str, small: int, large: int) -> None:
    database = create_engine(url, connect_args={"timeout": 60} if url.startswith("sqlite") else {})
    headers = {"authorization": f"Bearer {KEY}"}
    with (
        ensue.Client(base, KEY) as client,
        httpx.Client(base_url=f"{base}/api/v1", headers=headers, timeout=60) as http,
    ):
        seed(client, database)
        fill(database, RUNS, small)
        before = [milliseconds(http, page) for page in PAGES]
        fill(database, small, large)
        print(f"{'ms with runs:':45}{small:>10,}{large:>10,}     ratio")
        for page, little in zip(PAGES, before, strict=True):
            much = milliseconds(http, page)
            print(f"{page.rstrip('?'):45}{little:10.1f}{much:10.1f}{much / little:10.1f}", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--database", help="a PostgreSQL URL; SQLite where left out")
    opts = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = opts.database or f"sqlite:///{folder}/ensue.db"
        async with serving(url) as (base, _):
            direct = url.replace("postgresql://", "postgresql+psycopg://")
            await asyncio.to_thread(measure, base, direct, opts.small, opts.large)


if __name__ == "__main__":
    asyncio.run(main())
