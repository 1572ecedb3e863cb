"""`ensue brakes`."""

from itertools import islice
from typing import Annotated, Any

import typer

from ensue.cli.online import connected, path, request
from ensue.cli.output import AsJson, fail, print_json, print_table, say
from ensue.cli.upcoming import Kind, print_entries

commands = typer.Typer()
brakes = typer.Typer()
commands.add_typer(brakes, name="brakes", rich_help_panel="Runs")

OfKind = Annotated[str, typer.Argument(metavar="KIND", help="emails, texts, charges or cancellations.")]
Automation = Annotated[str | None, typer.Option(help="That automation's own brake, and not the workspace's.")]

_PATIENCE_S = 3600
_VERDICTS = {
    "release": ("Let held effects go on to the other gates.", "Released"),
    "discard": ("Skip held effects. Their runs go on.", "Discarded"),
}


@brakes.callback(invoke_without_command=True)
def list_brakes(context: typer.Context, as_json: AsJson = False) -> None:
    """List and set the limits past which effects wait for a person."""
    if not context.invoked_subcommand:
        with connected() as client:
            _show(list(client.each("/brakes")), as_json)


@brakes.command("set")
def set_brake(
    kind: OfKind, limit: int, per: str = "1 hour", automation: Automation = None, as_json: AsJson = False
) -> None:
    """Ask before more than LIMIT of a kind go in a period."""
    with connected() as client:
        _show(
            [client.request("PUT", path("brakes", kind), {"limit": limit, "per": per, "automation": automation})],
            as_json,
        )


@brakes.command()
def remove(kind: OfKind, automation: Automation = None, as_json: AsJson = False) -> None:
    """Remove a brake, also a default one."""
    removed = request("DELETE", "brakes", kind, automation=automation)
    if as_json:
        print_json(removed)
    else:
        say("Removed.")


@brakes.command()
def held(kind: Kind = None, limit: Annotated[int, typer.Option(min=1)] = 100, as_json: AsJson = False) -> None:
    """List what the brakes hold, oldest first."""
    with connected() as client:
        entries = list(islice(client.each("/brakes/held", kind=kind, limit=min(limit, 1000)), limit))
    if as_json:
        print_json({"data": entries})
    else:
        print_entries(entries, "The brakes hold nothing.")


def _add_verdict(action: str, summary: str, done: str) -> None:
    @brakes.command(action, help=summary)
    def decide(
        ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
        kind: Annotated[str | None, typer.Option("--all", metavar="KIND", help="All that this brake holds.")] = None,
        automation: Automation = None,
        as_json: AsJson = False,
    ) -> None:
        if bool(ids) == bool(kind):
            fail("Give either ids from `ensue brakes held`, or --all KIND.")
        choice = {"ids": ids or None, "kind": kind, "automation": automation}
        with connected(_PATIENCE_S) as client:
            answer = client.request("POST", f"/brakes/held/{action}", choice)
        if as_json:
            print_json(answer)
        else:
            say(f"{done} {answer['count']:,}.")
        if answer["not_held"]:
            fail(f"No brake is holding: {', '.join(answer['not_held'])}")


def _show(found: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json({"data": found})
        return
    rows = (
        (b["kind"], b["automation"] or "(all)", f"{b['limit']:,} per {b['per']}", b["used"], b["held"]) for b in found
    )
    print_table(("Kind", "Automation", "Limit", "Used", "Held"), rows, "There are no brakes.")


for _action, _words in _VERDICTS.items():
    _add_verdict(_action, *_words)
