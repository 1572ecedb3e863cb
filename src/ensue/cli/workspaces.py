"""`ensue workspaces`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, every, request
from ensue.cli.output import AsJson, print_json, print_table, say
from ensue.cli.people import link_text

commands = typer.Typer()
workspaces = typer.Typer(no_args_is_help=True, help="Set up this workspace, and create others.")
commands.add_typer(workspaces, name="workspaces", rich_help_panel=PANEL)

Country = Annotated[str | None, typer.Option(help="Where phone numbers without a country code are, such as US.")]


@workspaces.command("list")
def list_workspaces(as_json: AsJson = False) -> None:
    """List all workspaces. For owners of the first."""
    found = every("workspaces")
    print_json({"data": found}) if as_json else _print(found)


@workspaces.command("show")
def show_workspace(as_json: AsJson = False) -> None:
    """Show the workspace of the key in use."""
    found = request("GET", "workspace")
    print_json(found) if as_json else _print([found])


@workspaces.command("create")
def create_workspace(
    name: str,
    owner: Annotated[str | None, typer.Option(help="Invite this address, in place of making a key.")] = None,
    timezone: str = "UTC",
    phone_country: Country = None,
    as_json: AsJson = False,
) -> None:
    """Create a workspace, and print its owner's key or invitation. For owners of the first."""
    wanted = {"name": name, "owner_email": owner, "timezone": timezone, "phone_country": phone_country}
    created = request("POST", "workspaces", body=wanted)
    if as_json:
        print_json(created)
        return
    way_in = link_text(created["invitation"]) if owner else f"Its owner's key is shown only once:\n{created['key']}"
    say(f"Created workspace {created['id']}. {way_in}")


@workspaces.command("set")
def set_workspace(
    name: str | None = None, timezone: str | None = None, phone_country: Country = None, as_json: AsJson = False
) -> None:
    """Change the workspace of the key in use."""
    given = {"name": name, "timezone": timezone, "phone_country": phone_country}
    changed = request("PATCH", "workspace", body={k: v or None for k, v in given.items() if v is not None})
    print_json(changed) if as_json else _print([changed])


def _print(found: list[dict[str, Any]]) -> None:
    rows = ((each["id"], each["name"], each["timezone"], each["phone_country"]) for each in found)
    print_table(("Id", "Name", "Time zone", "Phone country"), rows, "")
