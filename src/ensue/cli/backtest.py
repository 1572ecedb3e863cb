"""`ensue backtest`."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensue.cli.online import PANEL, connected
from ensue.cli.output import AsJson, fail, failing_on, print_json, print_table, say

if TYPE_CHECKING:
    from ensue.client import Client

commands = typer.Typer()

Json = dict[str, Any]
_CUSTOMERS_SHOWN = 20
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


@commands.command(rich_help_panel=PANEL)
def backtest(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The draft.")],
    since: Annotated[str | None, typer.Option(help="A date, or how long ago. By default 90d.")] = None,
    until: Annotated[str | None, typer.Option(help="A date, or how long ago. By default now.")] = None,
    events: Annotated[Path | None, typer.Option(help="Replay this JSON Lines file, not the stored events.")] = None,
    as_json: AsJson = False,
) -> None:
    """Replay history through a draft and compare it with the live version. Nothing is sent or changed."""
    from ensue.language.jsoncodec import dumps

    with connected() as client, failing_on(UnicodeError):
        client.validate(file)
        wanted = {"document": file.read_text("utf-8-sig"), "file": str(file), "since": since, "until": until}
        if events is None:
            job = client.request("POST", "/backtests", wanted)
        else:
            with events.open("rb") as lines:
                blocks = chain([dumps(wanted).encode() + b"\n"], iter(lambda: lines.read(1 << 20), b""))
                job = client.upload("/backtests", blocks, "application/x-ndjson")
        job = _follow(client, job)
    if job["status"] != "done":
        fail(job["error"] or "The backtest was cancelled.")
    print_json(job["report"]) if as_json else show(job["report"])


def _follow(client: "Client", job: Json) -> Json:
    from rich.console import Console
    from rich.progress import Progress

    from ensue.client import ClientError

    path = f"/backtests/{job['id']}"
    try:
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
            bar = progress.add_task("Replaying", total=100)
            while job["status"] == "running":
                time.sleep(0.25)
                job = client.request("GET", path, retry=True)
                progress.update(bar, completed=job["percent"])
    except KeyboardInterrupt:
        with suppress(ClientError):
            client.request("DELETE", path)
        raise
    return job


def show(report: Json) -> None:
    version, period = report["live_version"], f"from {report['since'][:10]} to {report['until'][:10]}"
    against = f"live version {version}" if version else "nothing, as no version is live"
    say(f"{report['automation']}: {_counted(report['events'], 'events')} {period}, compared with {against}\n")
    counts = {**report["totals"], "runs_still_waiting": report["still_waiting"]}
    counts |= {f"not started: {why}": count for why, count in report["decisions"].items() if why != "started"}
    rows = (
        (kind.replace("_", " "), f"{live:,}", f"{draft:,}", f"{draft - live:+,}" if draft != live else "")
        for kind, live, draft in ((kind, count["live"], count["draft"]) for kind, count in counts.items())
        if live or draft or kind == "runs"
    )
    print_table(("", "Live", "Draft", "Change"), rows, "")
    for line in chain(_customers(report), _doubts(report)):
        say(line)


def _customers(report: Json) -> Iterator[str]:
    affected, shown = report["customers_affected"], report["customers"][:_CUSTOMERS_SHOWN]
    yield f"\nCustomers treated differently: {affected:,}"
    for customer in shown:
        yield f"  {customer['customer'] or '(no customer)'}: {'; '.join(map(_difference, customer['differences']))}"
    if (rest := affected - sum(bool(customer["customer"]) for customer in shown)) > 0:
        yield f"  and {rest:,} more (--json lists the first 1,000)"


def _difference(found: Json) -> str:
    change, kind, step = found["draft"] - found["live"], found["kind"], f" ({found['step']})" if found["step"] else ""
    if change:
        return _counted(abs(change), kind, "more " if change > 0 else "fewer ") + step
    ways = ["with other content"] * found["other_content"]
    if seconds := found["seconds_later"]:
        unit, size = next(unit for unit in _UNITS if abs(seconds) >= unit[1])
        ways.insert(0, f"{_counted(round(abs(seconds) / size), unit + 's')} {'later' if seconds > 0 else 'earlier'}")
    return f"{_counted(found['draft'], kind)}{step} {' and '.join(ways)}"


def _doubts(report: Json) -> Iterator[str]:
    for number, failure in enumerate(report["failures"]):
        yield from ["\nThe draft fails:"] * (number == 0)
        yield f"  {_counted(failure['runs'], 'runs')} at {failure['step']}, such as: {failure['example']}"
    recorded, assumptions = report["recorded_results"]["draft"], report["assumptions"]
    yield f"\nResults of the draft's calls: {recorded:,} recorded, {sum(a['draft'] for a in assumptions):,} assumed"
    for each in assumptions:
        step = each["step"] if each["automation"] == report["automation"] else f"{each['automation']}/{each['step']}"
        yield f"  {step}: assumed that {each['assumed']} (draft {each['draft']:,}, live {each['live']:,})"
    yield from ["\nWhat this cannot know:"] * bool(report["unknowns"])
    yield from (f"  {unknown}" for unknown in report["unknowns"])


def _counted(count: int, plural: str, between: str = "") -> str:
    return f"{count:,} {between}{(plural[:-1] if count == 1 else plural).replace('_', ' ')}"
