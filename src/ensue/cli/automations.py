"""Commands that apply, list and switch automations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ensue.cli.online import PANEL, connected
from ensue.cli.output import AsJson, fail, print_json, print_list, say

if TYPE_CHECKING:
    pass

commands = typer.Typer()
_BACKLOG_PATIENCE_S = 600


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
