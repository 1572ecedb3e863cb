"""`ensue why`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, Limit, connected
from ensue.cli.output import AsJson, print_json, print_table, say

commands = typer.Typer()

_MOST_PAGES = 100


@commands.command(rich_help_panel=PANEL)
def why(
    customer: Annotated[str, typer.Argument(help="A contact's id, email or phone, or an account's id.")],
    automation: Annotated[str | None, typer.Option(help="Only this automation.")] = None,
    limit: Limit = 50,
    cursor: Annotated[str | None, typer.Option(help="Go on from an earlier answer.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show every decision about a customer in plain words, and what is waited for now."""
    entries: list[dict[str, Any]] = []
    with connected() as client:
        for _ in range(_MOST_PAGES):  # a page about one automation may be short
            page = client.request("GET", "/why", customer=customer, automation=automation, limit=limit, cursor=cursor)
            entries, cursor = entries + page["data"], page["next"]
            if cursor is None or len(entries) >= limit:
                break
    entries.sort(key=lambda entry: entry["at"].removesuffix("Z"), reverse=True)
    if as_json:
        print_json(page | {"data": entries})
        return
    say("{name} ({kind}), times in {timezone}\n".format(**page["customer"]))
    rows = ((e["local_time"], e["automation"], _step(e), _sentence(e)) for e in reversed(entries))
    print_table(("When", "Automation", "Step", "What"), rows, "Nothing is on record.")
    if cursor:
        say(f"\nFor older entries, add: --cursor {cursor}")


def _step(entry: dict[str, Any]) -> str:
    return f"{entry['step']}[{entry['iteration']}]" if entry["iteration"] else entry["step"] or ""


def _sentence(entry: dict[str, Any]) -> str:
    return f"{entry['sentence']} (About {entry['about']}.)" if entry["about"] else str(entry["sentence"])
