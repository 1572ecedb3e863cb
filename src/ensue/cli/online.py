"""Commands that talk to a server, through `Client`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensue.cli.output import AsJson, fail, failing_on, print_json, print_list, print_table, say
from ensue.cli.wording import decision_text, run_note, step_note, wait_note
from ensue.settings import SettingsError

if TYPE_CHECKING:
    from ensue.client import Client

commands = typer.Typer()
_BACKLOG_PATIENCE_S = 600
PANEL = "With a running server"
Limit = Annotated[int, typer.Option(min=1, max=1000, help="How many to show.")]


@contextmanager
def connected(timeout: float = 30) -> Iterator["Client"]:
    from ensue.client import Client, ClientError

    with failing_on(ClientError, SettingsError, OSError), Client(timeout=timeout) as client:
        yield client


def path(*segments: str) -> str:
    from ensue.client.client import segment

    return "/" + "/".join(map(segment, segments))


def request(method: str, *segments: str, body: Any = None, **query: Any) -> Any:
    with connected() as client:
        return client.request(method, path(*segments), body, **query)


def every(*segments: str, **query: Any) -> list[dict[str, Any]]:
    with connected() as client:
        return list(client.each(path(*segments), **query))


def read_json(text: str, what: str) -> Any:
    """JSON as typed, or from a file (@path), or from standard input (-)."""
    from ensue.language.jsoncodec import JsonError, loads

    try:
        if text == "-":
            return loads(sys.stdin.buffer.read())
        return loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
    except (JsonError, OSError) as error:
        fail(f"{what} cannot be read: {error}")


@commands.command(rich_help_panel=PANEL)
def apply(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    on: Annotated[bool, typer.Option("--on", help="Also turn them on.")] = False,
    draft: Annotated[bool, typer.Option("--draft", help="Save versions without activating them.")] = False,
    message: Annotated[str | None, typer.Option("--message", "-m", help="What changed.")] = None,
    as_json: AsJson = False,
) -> None:
    """Create or update automations, by name. If any file is not valid, none is applied."""
    from ensue.client import ClientError

    if on and draft:
        fail("--on and --draft do not go together: a draft is not activated.")
    with connected(_BACKLOG_PATIENCE_S) as client:
        for file in files if len(files) > 1 else ():
            client.validate(file, draft=draft)
        results, later = [], []
        for file in files:
            try:
                results.append(client.apply(file, draft=draft, description=message))
            except ClientError as error:
                if error.status != 409:
                    raise
                later.append(file)  # it is on, and may call one that comes later
        results += [client.apply(file, draft=draft, description=message) for file in later]
        for result in results if on else ():
            result["automation"] = client.turn_on(result["automation"]["name"])
            result["backlog"] = client.backlog(result["automation"]["name"])
    if as_json:
        print_json({"data": results})
        return
    for result in results:
        what = ("saved as a draft" if draft else "active") if result["changed"] else "unchanged"
        automation = result["automation"]
        switch = "on" if automation["on"] else f"off (turn it on with: ensue on {automation['name']})"
        say(
            f"{automation['name']}: version {result['version']} {what}, {switch}"
            + _offer(automation["name"], result.get("backlog", 0))
        )


@commands.command(rich_help_panel=PANEL)
def automations(as_json: AsJson = False) -> None:
    """List automations."""
    with connected() as client:
        found = list(client.automations())
    rows = ((a["name"], "on" if a["on"] else "off", a["status"], a["version"], ", ".join(a["events"])) for a in found)
    print_list(
        found,
        ("Name", "Switch", "Status", "Version", "Events"),
        rows,
        "No automations yet. Try: ensue apply FILE",
        as_json,
    )


@commands.command(rich_help_panel=PANEL)
def on(
    name: str,
    backlog: Annotated[
        bool, typer.Option("--backlog", help="Also enrol the records that are already overdue or in their window.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Turn an automation on."""
    with connected(_BACKLOG_PATIENCE_S) as client:
        automation = client.turn_on(name)
        count = client.backlog(name, enrol=backlog)
    if as_json:
        print_json(automation | {"enrolled" if backlog else "backlog": count})
    else:
        say(f"{automation['name']}: on" + (f", and {count:,} enrolled" if backlog else _offer(name, count)))


def _offer(name: str, count: int) -> str:
    text = f"\nRecords already overdue or inside their window: {count:,}. To enrol them: ensue on {name} --backlog"
    return text if count else ""


@commands.command(rich_help_panel=PANEL)
def off(name: str, as_json: AsJson = False) -> None:
    """Turn an automation off. Runs under way go on."""
    with connected() as client:
        automation = client.turn_off(name)
    print_json(automation) if as_json else say(f"{automation['name']}: off")


@commands.command(rich_help_panel=PANEL)
def send(
    name: Annotated[str, typer.Argument(help="The event's name.")],
    payload: Annotated[str, typer.Option("--payload", "-p", help="JSON, @FILE, or - for standard input.")] = "{}",
    email: Annotated[str | None, typer.Option(help="The contact that it is about.")] = None,
    phone: str | None = None,
    contact_id: str | None = None,
    event_id: Annotated[str | None, typer.Option("--id", help="The same id again changes nothing.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send an event, and show what each automation decided."""
    from ensue.client import ClientError

    data = read_json(payload, "The payload")
    with connected() as client:
        receipt = client.send(name, data, id=event_id, email=email, phone=phone, contact_id=contact_id)
        if as_json:
            print_json(receipt)
        elif receipt["duplicate"]:
            say(f"{receipt['id']} was received before, so nothing changed.")
        else:
            say(f"Stored {receipt['id']}.")
            with suppress(ClientError):  # a key may send without being able to read
                decisions = client.event(receipt["id"])["decisions"]
                lines = [f"{decision['automation']}: {decision_text(decision)}" for decision in decisions]
                say("\n".join(lines) or f"No automation starts on '{name}'.")


@commands.command(rich_help_panel=PANEL)
def runs(
    run_id: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="A run's id, or 'last', to see its steps.")
    ] = None,
    status: Annotated[str | None, typer.Option(help="running, snoozed, success, error, halted or missed.")] = None,
    automation: str | None = None,
    contact: Annotated[str | None, typer.Option(help="An id, email or phone.")] = None,
    account: str | None = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first, or show one."""
    with connected() as client:
        if run_id in (None, "last"):
            filters: dict[str, Any] = {
                "status": status,
                "automation": automation,
                "contact": contact,
                "account": account,
            }
            page = client.request("GET", "/runs", **filters, limit=limit)
        if run_id == "last":
            run_id = page["data"][0]["id"] if page["data"] else fail("There are no runs.")
        run = client.run(run_id) if run_id else None
    if as_json:
        print_json(run or page)
    elif run:
        show_run(run)
    else:
        rows = ((r["id"], r["automation"], r["status"], r["started_at"], run_note(r)) for r in page["data"])
        print_table(("Run", "Automation", "Status", "Started", "Note"), rows, "No runs.")


@commands.command(rich_help_panel=PANEL)
def inbox(limit: Limit = 10, as_json: AsJson = False) -> None:
    """Show the test inbox: mail and texts that were not delivered, because they have no connection."""
    page = request("GET", "messages", status="test_inbox", limit=limit)
    if as_json:
        print_json(page)
        return
    for mail in page["data"]:
        heading = f"NOT DELIVERED  {mail['at']}\nFrom: {mail['from']}\nTo: {mail['to']}\nSubject: {mail['subject']}"
        if mail["channel"] == "sms":
            heading = f"NOT DELIVERED  {mail['at']}\nText to: {mail['to']}"
        say(f"{heading}\n\n{(mail['text'] or mail['html'] or '').strip()}\n")
    if not page["data"]:
        say("The test inbox is empty.")


def show_run(run: dict[str, Any]) -> None:
    say(f"{run['id']}  {run['automation']} version {run['version']}  {run['status']}  {run_note(run)}\n")

    def name(step: dict[str, Any]) -> str:
        return f"{step['key']}[{step['iteration']}]" if step["iteration"] else str(step["key"])

    rows = ((name(step), step["type"], step["status"], step_note(step)) for step in run["steps"])
    print_table(("Step", "Type", "Status", "Result"), rows, "No step ran.")
    for wait in run["waiting"]:
        say(wait_note(wait))
    for order in run.get("orders", ()):
        say(f"{order['at']}  {order['step']}: {order['action'].replace('_', ' ')}, by {order['by']}")
