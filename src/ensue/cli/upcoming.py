"""`ensue upcoming`."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from ensue.cli.online import connected, request
from ensue.cli.output import AsJson, print_json, print_table, say

commands = typer.Typer()
upcoming = typer.Typer()
commands.add_typer(upcoming, name="upcoming", rich_help_panel="Runs")

Kind = Annotated[str | None, typer.Option(help="emails, texts, charges or cancellations.")]

_MOST_PAGES = 50
_ACTIONS = {
    "hold": ("Keep one effect, and the steps after it, until it is released.", "Held."),
    "release": ("Undo a hold, or a skip that the run has not reached.", "Released."),
    "skip": ("Have the run go on without one effect.", "Skipped."),
    "send_now": ("Cut short the delays before one effect, and pass its window, cap and brake.", "It is next to go."),
}


@upcoming.callback(invoke_without_command=True)
def list_upcoming(
    context: typer.Context,
    days: int = 7,
    automation: str | None = None,
    contact: str | None = None,
    account: str | None = None,
    kind: Kind = None,
    limit: Annotated[int, typer.Option(min=1)] = 100,
    as_json: AsJson = False,
) -> None:
    """List the emails, texts, charges and cancellations that are due, and step in on one."""
    if context.invoked_subcommand:
        return
    query: dict[str, Any] = {"days": days, "automation": automation, "contact": contact, "account": account}
    found: dict[str, Any] = {"data": [], "unfollowed": [], "schedules": []}
    cursor = None
    with connected() as client:
        for _ in range(_MOST_PAGES):
            wanted = min(limit - len(found["data"]), 1000)
            page = client.request("GET", "/upcoming", kind=kind, limit=wanted, cursor=cursor, **query)
            for name, entries in found.items():
                entries += page[name]
            cursor = page["next"]
            if cursor is None or len(found["data"]) >= limit:
                break
    found["data"].sort(key=lambda entry: entry["at"] is None)
    if as_json:
        print_json(found | {"complete": cursor is None})
        return
    print_entries(found["data"], "Nothing was found so far." if cursor else f"Nothing is due by {page['until']}.")
    for each in found["schedules"]:
        steps = ", ".join(f"{key} ({caused})" for key, caused in each["steps"].items())
        say(f"The schedule of '{each['automation']}' next starts a run at {each['at']}, which may reach: {steps}")
    for each in found["unfollowed"]:
        say(f"{each['run_id']} may do more: {each['reason']}")
    if cursor:
        say("There may be more. Raise --limit, or narrow the list.")


def print_entries(entries: Iterable[dict[str, Any]], empty: str) -> None:
    def row(entry: dict[str, Any]) -> tuple[Any, ...]:
        amount = None if entry["amount"] is None else f"{entry['amount']} {entry['currency']}"
        what = ", ".join(filter(None, (entry["subject"], amount))) or entry["step"]
        needs = "certain" if entry["certain"] else "; ".join(entry["depends_on"])
        kind, to = (entry["kind"] or "messages")[:-1], entry["to"] or entry["account_id"] or entry["contact_id"]
        return entry["at"], kind, to, what, entry["state"], entry["id"], needs

    print_table(("When", "Kind", "To", "What", "State", "Id", "Depends on"), map(row, entries), empty)


def _add_action(action: str, summary: str, done: str) -> None:
    @upcoming.command(action.replace("_", "-"), help=summary)
    def act(entry_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
        answer = request("POST", "upcoming", entry_id, action)
        delays = ", ".join(answer["delays_cut_short"])
        if as_json:
            print_json(answer)
        else:
            say(f"{done} Delays cut short: {delays}." if delays else done)


for _action, _words in _ACTIONS.items():
    _add_action(_action, *_words)
