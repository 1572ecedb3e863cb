"""An overdue sweep at two sizes, on `ensue serve`: the time to load and to remind, and the server's peak memory."""

import argparse
import asyncio
import time
from datetime import UTC, datetime, timedelta

import on_ensue
import psutil
from compare import databases

import ensue

ACCOUNTS = 1000


def document(*, ids_only: bool) -> dict[str, object]:
    find = {"key": "find", "type": "get_invoices", "config": {"status": "overdue", "idsOnly": ids_only}}
    remind = {
        "key": "remind",
        "type": "send_invoice_reminders_bulk",
        "config": {"invoices": "{{find.outputs.invoices}}"},
    }
    return {"name": "sweep", "steps": [{"key": "start", "type": "trigger", "config": {"manual": {}}}, find, remind]}


async def measure(label: str, database: str | None, size: int, *, ids_only: bool) -> None:
    due = (datetime.now(UTC) - timedelta(days=30)).date().isoformat()
    invoice = {"status": "issued", "amount": "120.50", "currency": "USD", "dueDate": due}
    async with on_ensue.serving(database) as (url, pid):
        with ensue.Client(url, on_ensue.KEY, timeout=120) as client:
            client.put_records("account", ({"id": n, "billing_email": f"ap@c{n}.example.com"} for n in range(ACCOUNTS)))
            started = time.monotonic()
            client.put_records("invoice", ({"id": n, "accountId": n % ACCOUNTS, **invoice} for n in range(size)))
            client.apply(document(ids_only=ids_only), on=True)
            loaded, server = time.monotonic(), psutil.Process(pid)
            idle = peak = server.memory_info().rss
            client.run_now("sweep")
            while (run := client.request("GET", "/runs", limit=1)["data"][0])["status"] in ("running", "snoozed"):
                peak = max(peak, server.memory_info().rss)
                await asyncio.sleep(0.1)
            assert (run["status"], run["tasks"]) == ("success", size + 1), run
            times = f"loaded in {loaded - started:.1f} s, reminded in {time.monotonic() - loaded:.1f} s"
            print(f"{label}: {size:,} invoices {times}, {idle >> 20} MB before and {peak >> 20} MB at most", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--whole", action="store_true", help="look up whole invoices, not only their ids")
    opts = parser.parse_args()
    for label, new_database in databases(opts.only):
        for size in (opts.size // 10, opts.size):
            with new_database() as database:
                asyncio.run(measure(label, database, size, ids_only=not opts.whole))


if __name__ == "__main__":
    main()
