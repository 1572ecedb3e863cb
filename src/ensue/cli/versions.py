"""Commands for an automation's versions, and for usage."""

from typing import Annotated

import typer

from ensue.cli.online import connected, every, request
from ensue.cli.output import AsJson, print_json, print_list, print_table, say
from ensue.cli.wording import brief

commands = typer.Typer()
_MOVE_PATIENCE_S = 3600
_PANEL = "Versions and usage"


@commands.command(rich_help_panel=_PANEL)
def versions(name: str, as_json: AsJson = False) -> None:
    """List an automation's versions."""
    found = every("automations", name, "versions")
    rows = ((each["number"], each["status"], each["created_at"], each["description"]) for each in found)
    print_list(found, ("Version", "Status", "Saved", "Description"), rows, "", as_json)


@commands.command(rich_help_panel=_PANEL)
def diff(
    name: str,
    version: int,
    to: Annotated[int | None, typer.Argument(help="The latest by default.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed from one version to another."""
    changes = request("GET", "automations", name, "versions", str(version), "changes", to=to)
    rows = ((c["kind"], c["step"], c["field"], brief(c["before"]), brief(c["after"])) for c in changes["data"])
    print_json(changes) if as_json else print_table(("Change", "Step", "Field", "Before", "After"), rows, "No changes.")


@commands.command(rich_help_panel=_PANEL)
def activate(name: str, version: int, as_json: AsJson = False) -> None:
    """Make a saved version, such as a draft, the one that new runs use."""
    automation = request("POST", "automations", name, "versions", str(version), "activate")
    print_json(automation) if as_json else say(f"{automation['name']}: version {version} active")


@commands.command(rich_help_panel=_PANEL)
def revert(name: str, version: int, as_json: AsJson = False) -> None:
    """Go back to an earlier version's document, as a new version."""
    result = request("POST", "automations", name, "versions", str(version), "revert")
    print_json(result) if as_json else say(f"{result['automation']['name']}: version {result['version']} active")


@commands.command(rich_help_panel=_PANEL)
def usage(month: Annotated[str | None, typer.Option(help="Such as 2027-03.")] = None, as_json: AsJson = False) -> None:
    """Show the tasks used in a month."""
    used = request("GET", "usage", month=month)
    if as_json:
        print_json(used)
        return
    limit = used["limits"]["tasks_per_month"]
    say(f"{used['month']}: {used['tasks']:,} tasks" + ("" if limit is None else f" of {limit:,}"))
    print_table(("Automation", "Tasks"), used["by_automation"].items(), "")


@commands.command(rich_help_panel=_PANEL)
def splits(name: str, as_json: AsJson = False) -> None:
    """Show the conversions of an automation's A/B splits."""
    found = request("GET", "automations", name, "splits")
    rows = ((v["step"], v["variant"], v["subjects"], v["converted"], f"{v['rate']:.1%}") for v in found["data"])
    headings = "Step", "Variant", "Subjects", "Converted", "Rate"
    print_json(found) if as_json else print_table(headings, rows, "No run has reached a split.")


@commands.command(rich_help_panel=_PANEL)
def move(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help="Move them. Without it, only say what would.")] = False,
    as_json: AsJson = False,
) -> None:
    """Move waiting runs to the active version."""
    with connected(_MOVE_PATIENCE_S) as client:
        report = client.move_runs(name, preview=not yes)
    if as_json:
        print_json(report)
        return
    say(f"{report['movable']:,} {'moved' if yes else 'can move'} to version {report['version']}")
    for group in report["staying"]:
        say(f"{group['count']:,} {group['reason']}, such as {group['examples'][0]}")
    if report["movable"] and not yes:
        say(f"To move them: ensue move {name} --yes")
