"""Whether ten times the contacts take ten times as long to import, and in how much memory, through the command."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import on_ensue
import psutil
from compare import databases

MEGABYTE = 1024 * 1024


def write_contacts(path: Path, count: int) -> None:
    """Addresses in no order, on 5,000 domains. One in twenty has opted out."""
    with path.open("w") as file:
        file.write("Email,First name,Last name,Phone,Unsubscribed,Tags,Postcode,Plan\n")
        for n in range(count):
            email = f"p{n * 2654435761 % 2**32:x}@company{n % 5000}.example.com"
            file.write(f"{email},Ann,Lee {n},+1415{n:07},{'no' if n % 20 else 'yes'},trial,{n % 100_000:05},team\n")


def run(url: str, server_id: int, *arguments: str) -> tuple[float, str, bytes]:
    """The seconds, the peak memory of both sides, and what the command printed."""
    environment = os.environ | {"ENSUE_URL": url, "ENSUE_API_KEY": on_ensue.KEY}
    with tempfile.TemporaryFile() as printed:
        started = time.monotonic()
        command = subprocess.Popen([sys.executable, "-m", "ensue", *arguments], env=environment, stdout=printed)
        peaks = dict.fromkeys(map(psutil.Process, (command.pid, server_id)), 0)
        while command.poll() is None:
            peaks = {process: max(peak, process.memory_info().rss) for process, peak in peaks.items()}
            time.sleep(0.02)
        seconds = time.monotonic() - started
        assert command.returncode == 0, f"the command exited with {command.returncode}"
        printed.seek(0)
        own, server = (peak / MEGABYTE for peak in peaks.values())
        return seconds, f"peak memory {own:.0f} MB in the command and {server:.0f} MB in the server", printed.read()


async def measure(label: str, database: str | None, count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_contacts(file := Path(folder, "contacts.csv"), count)
        async with on_ensue.serving(database) as (url, server_id):
            seconds, memory, report = run(url, server_id, "contacts", "import", str(file), "--json")
            assert json.loads(report)["created"] == count
            print(f"{label}: import of {count:,}: {seconds:.1f} s, {memory}", flush=True)
            exporting, memory, _ = run(url, server_id, "contacts", "export", "--output", str(file))
            print(f"{label}: export of {count:,}: {exporting:.1f} s, {memory}", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    parser.add_argument("--size", type=int, default=1_000_000)
    opts = parser.parse_args()
    for label, new_database in databases(opts.only):
        times = []
        for count in (opts.size // 10, opts.size):
            with new_database() as database:
                times.append(asyncio.run(measure(label, database, count)))
        print(f"{label}: ten times the rows took {times[1] / times[0]:.1f} times as long to import")


if __name__ == "__main__":
    main()
