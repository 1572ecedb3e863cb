"""`ensue sync`."""

import sys
import time
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, Limit, connected, path, request
from ensue.cli.output import AsJson, fail, print_json, print_list, say

commands = typer.Typer()
sync = typer.Typer(no_args_is_help=True, help="Keep the contacts of two CRMs the same.")
commands.add_typer(sync, name="sync", rich_help_panel=PANEL)

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
Search = Annotated[str | None, typer.Option(help="The start of an id, or part of an email.")]
_LOOK_EVERY_S = 0.25
_WOULD = {
    "pair": "Pair by email, from",
    "create": "Create in",
    "update": "Update in",
    "conflict": "Overwrite values in",
    "skip": "Skip in",
}


@sync.command("add")
def add_sync(
    name: str,
    left: Annotated[str, typer.Argument(help="A CRM connection. It wins a tie.")],
    right: Annotated[str, typer.Argument(help="Another CRM connection.")],
    field: Annotated[
        list[str] | None, typer.Option(metavar="LEFT=RIGHT", help="Sync these fields, in place of names and phone.")
    ] = None,
    every: str = "1 minute",
    as_json: AsJson = False,
) -> None:
    """Create or change a sync. Nothing is written until it is started."""
    fields = dict(each.partition("=")[::2] for each in field or ())
    if len(fields) < len(field or ()) or not all(fields.values()):
        fail("Each --field is LEFT=RIGHT, such as jobtitle=Title, and names a field once.")
    body = {"left": left, "right": right, "fields": fields or None, "every": every}
    _print_sync(request("PUT", "syncs", name, body=body), as_json)


@sync.command("list")
def list_syncs(as_json: AsJson = False) -> None:
    """List syncs."""
    columns = ("name", "left", "right", "status", "pairs", "pending", "problems", "synced_at", "error")
    _print_list((), columns, "No syncs yet. Try: ensue sync add NAME LEFT RIGHT", as_json)


@sync.command("show")
def show_sync(name: str, as_json: AsJson = False) -> None:
    """Print a sync's fields and state."""
    _print_sync(request("GET", "syncs", name), as_json)


@sync.command("test")
def test_sync(name: str, as_json: AsJson = False) -> None:
    """Say what a sync would do, writing to neither CRM."""
    report = _dry_run(name)
    print_json(report) if as_json else _print_report(report)


@sync.command("start")
def start_sync(name: str, yes: Yes = False, as_json: AsJson = False) -> None:
    """Turn a sync on and begin a round now. The first time, it says what it would do and asks."""
    if request("GET", "syncs", name)["status"] == "new":
        _print_report(_dry_run(name), error=as_json)
        _confirm("Go ahead?", yes)
    _print_sync(request("POST", "syncs", name, "start"), as_json)


@sync.command("stop")
def stop_sync(name: str, as_json: AsJson = False) -> None:
    """Turn a sync off. It catches up when it is started again."""
    _print_sync(request("POST", "syncs", name, "stop"), as_json)


@sync.command("reset")
def reset_sync(name: str, yes: Yes = False, as_json: AsJson = False) -> None:
    """Turn a sync off, and forget its pairs, conflicts and problems. Neither CRM is touched."""
    _confirm(f"Forget the {request('GET', 'syncs', name)['pairs']:,} pairs of {name}?", yes)
    _print_sync(request("POST", "syncs", name, "reset"), as_json)


@sync.command("remove")
def remove_sync(name: str, yes: Yes = False, as_json: AsJson = False) -> None:
    """Remove a sync with its pairs. Neither CRM is touched."""
    _confirm(f"Remove {name} and its {request('GET', 'syncs', name)['pairs']:,} pairs?", yes)
    removed = request("DELETE", "syncs", name)
    print_json(removed) if as_json else say(f"{name}: removed")


@sync.command("pairs")
def list_pairs(name: str, search: Search = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List id pairs."""
    columns = ("left_id", "right_id", "email", "synced_at", "deleted_in")
    _print_list((name, "pairs"), columns, "No pairs.", as_json, limit, search=search)


@sync.command("export")
def export_pairs(name: str, search: Search = None) -> None:
    """Print the id pairs as CSV."""
    with connected() as client:
        sys.stdout.buffer.writelines(client.download(path("syncs", name, "pairs", "export"), search=search))


@sync.command("pair")
def set_pair(name: str, left_id: str, right_id: str, as_json: AsJson = False) -> None:
    """Pair two records, in place of any pair that the left one is in."""
    pair = request("PUT", "syncs", name, "pairs", left_id, body={"right_id": right_id})
    print_json(pair) if as_json else say(f"{pair['left_id']} is paired with {pair['right_id']}")


@sync.command("unpair")
def delete_pair(name: str, left_id: str, as_json: AsJson = False) -> None:
    """Delete a pair. Each record is matched afresh when it next changes."""
    pair = request("DELETE", "syncs", name, "pairs", left_id)
    print_json(pair) if as_json else say(f"{pair['left_id']} is no longer paired with {pair['right_id']}")


@sync.command("conflicts")
def list_conflicts(name: str, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List the values that were overwritten because both sides had changed the field."""
    columns = ("at", "email", "overwritten_in", "field", "kept", "lost")
    _print_list((name, "conflicts"), columns, "No conflicts.", as_json, limit)


@sync.command("problems")
def list_problems(name: str, limit: Limit = 50, as_json: AsJson = False) -> None:
    """List the records that could not be synced."""
    _print_list((name, "problems"), ("connection", "id", "retry_at", "problem"), "No problems.", as_json, limit)


def _dry_run(name: str) -> Any:
    with connected() as client:
        report = client.request("POST", path("syncs", name, "test"))
        while report["status"] == "running":
            time.sleep(_LOOK_EVERY_S)
            report = client.request("GET", path("syncs", name, "test"), retry=True)
    return fail(f"The test of {name} failed. {report['error']}") if report["error"] else report


def _confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        fail(f"{question} Nothing was changed; add --yes.")
    typer.confirm(question, abort=True, err=True)


def _print_list(
    segments: Sequence[str], columns: Sequence[str], empty: str, as_json: bool, limit: int | None = None, **query: Any
) -> None:
    with connected() as client:
        found = list(islice(client.each(path("syncs", *segments), limit=limit, **query), limit))
    headings = [column.replace("_", " ").capitalize() for column in columns]
    rows = ([each[column] for column in columns] for each in found)
    print_list(found, headings, rows, empty, as_json)


def _print_sync(found: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    status = f"not started. Next: ensue sync start {found['name']}" if found["status"] == "new" else found["status"]
    say(f"{found['name']} ({found['left']} and {found['right']}, every {found['every']}): {status}")
    say(f"Fields: {', '.join(map('='.join, found['fields'].items()))}")
    counts = ", ".join(f"{found[what]:,} {what}" for what in ("pairs", "pending", "problems"))
    say(f"{counts}. Last whole round: {found['synced_at'] or 'none'}")
    if found["error"]:
        say(f"Paused: {found['error']}")


def _print_report(report: dict[str, Any], *, error: bool = False) -> None:
    read = " and ".join(f"{count:,} in {connection}" for connection, count in report["contacts"].items())
    say(f"Contacts: {read}. The sync would{':' if report['would'] else ' change nothing.'}", error=error)
    for finding in sorted(report["would"], key=lambda finding: list(_WOULD).index(finding["action"])):
        say(f"{_WOULD[finding['action']]} {finding['connection']}: {finding['count']:,}", error=error)
        for example in finding["examples"][:3]:
            say(f"  {example['id']}: {example['detail']}", error=error)
