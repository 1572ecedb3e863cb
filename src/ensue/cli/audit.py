"""`ensue audit`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, Limit, request
from ensue.cli.output import AsJson, print_json, print_table

commands = typer.Typer()
Instant = Annotated[str | None, typer.Option(help="An instant, such as 2027-03-01T00:00:00Z.")]


@commands.command(rich_help_panel=PANEL)
def audit(
    actor: Annotated[str | None, typer.Option(help="The id or name of a person or key.")] = None,
    operation: str | None = None,
    target: Annotated[str | None, typer.Option(help="An id or name that was acted on.")] = None,
    since: Instant = None,
    until: Instant = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Show who changed what, newest first."""
    filters: dict[str, Any] = {"actor": actor, "operation": operation, "target": target, "since": since, "until": until}
    found = request("GET", "audit", limit=limit, **filters)
    if as_json:
        print_json(found)
        return
    print_table(("When", "Who", "Operation", "Targets"), map(_entry_row, found["data"]), "No entries.")


def _entry_row(entry: dict[str, Any]) -> tuple[str, ...]:
    who = f"{entry['actor']} via {entry['via']}" if entry["via"] else entry["actor"]
    return entry["at"], who, entry["operation"], " ".join(f"{name}={value}" for name, value in entry["targets"].items())
