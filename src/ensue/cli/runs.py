"""Commands that send an event, and show what came of it."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensue.cli.online import PANEL, Limit, connected, read_json, request
from ensue.cli.output import AsJson, fail, print_json, print_table, say
from ensue.cli.wording import decision_text, run_note, step_note, wait_note

if TYPE_CHECKING:
    pass

commands = typer.Typer()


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
