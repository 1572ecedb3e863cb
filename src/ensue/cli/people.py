"""`ensue people` and `ensue keys`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, every, request
from ensue.cli.output import AsJson, fail, failing_on, print_json, print_list, say
from ensue.settings import Settings, SettingsError

commands = typer.Typer()
people = typer.Typer(no_args_is_help=True, help="Invite people, and change what they may do.")
keys = typer.Typer(no_args_is_help=True, help="Create and revoke API keys.")
commands.add_typer(people, name="people", rich_help_panel=PANEL)
commands.add_typer(keys, name="keys", rich_help_panel=PANEL)

Locations = Annotated[list[str] | None, typer.Option("--location", help="Limit to this location. May be repeated.")]
Who = Annotated[str, typer.Argument(help="An email address or an id.")]


@people.command("list")
def list_people(as_json: AsJson = False) -> None:
    """List people, invited ones too."""
    found = every("people")
    rows = ((each["email"], each["name"], each["role"], each["status"], _scope(each)) for each in found)
    print_list(
        found,
        ("Email", "Name", "Role", "Status", "Locations"),
        rows,
        "Nobody yet. Try: ensue people invite --help",
        as_json,
    )


@people.command("invite")
def invite_person(
    email: str,
    role: Annotated[str, typer.Option(help="owner, manager or viewer.")] = "viewer",
    locations: Locations = None,
    as_json: AsJson = False,
) -> None:
    """Print a one-time link by which somebody joins."""
    invited = request("POST", "people", body={"email": email, "role": role, "locations": locations})
    print_json(invited) if as_json else say(link_text(invited))


@people.command("change")
def change_person(
    person: Who,
    role: Annotated[str | None, typer.Option(help="owner, manager or viewer.")] = None,
    locations: Locations = None,
    everywhere: Annotated[bool, typer.Option("--all-locations", help="Lift the limit to locations.")] = False,
    as_json: AsJson = False,
) -> None:
    """Change a role or locations."""
    if locations and everywhere:
        fail("--location and --all-locations do not go together.")
    change = {"role": role} | ({"locations": locations} if locations or everywhere else {})
    changed = request("PATCH", "people", person, body=change)
    print_json(changed) if as_json else say(f"{changed['email']}: {changed['role']}, locations: {_scope(changed)}")


@people.command("reset")
def reset_password(person: Who, as_json: AsJson = False) -> None:
    """Print a new link by which somebody sets a password."""
    renewed = request("POST", "people", person, "link")
    print_json(renewed) if as_json else say(link_text(renewed))


@people.command("remove")
def remove_person(person: Who, as_json: AsJson = False) -> None:
    """Remove somebody, which signs them out."""
    removed = request("DELETE", "people", person)
    print_json(removed) if as_json else say(f"{removed['email']}: removed")


@people.command("link")
def link_from_server(
    email: Annotated[str | None, typer.Argument(help="By default, the oldest owner.")] = None,
    workspace: Annotated[int, typer.Option(help="Its id.")] = 1,
    owner: Annotated[bool, typer.Option("--owner", help="Make this address an owner, adding it if need be.")] = False,
    as_json: AsJson = False,
) -> None:
    """Get back in: on the server's machine, and with no key, print a link that sets a password."""
    from ensue.assembly.recovery import password_link
    from ensue.core.errors import Refused

    with failing_on(SettingsError, Refused):
        link = password_link(Settings.from_environment(), workspace, email, as_owner=owner)
    print_json({"link": link}) if as_json else say(link)


@keys.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List keys, without the keys themselves."""
    found = every("keys")
    rows = ((k["id"], k["name"], k["role"], "revoked" if k["revoked"] else k["expires_at"], _scope(k)) for k in found)
    print_list(found, ("Id", "Name", "Role", "Ends", "Locations"), rows, "No keys.", as_json)


@keys.command("create")
def create_key(
    name: str,
    role: Annotated[str, typer.Option(help="sender, viewer, manager or owner.")] = "sender",
    locations: Locations = None,
    expires: Annotated[str | None, typer.Option(help="An instant, such as 2028-01-01T00:00:00Z.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a new key. It is shown only this once."""
    wanted = {"name": name, "role": role, "locations": locations, "expires_at": expires}
    created = request("POST", "keys", body=wanted)
    print_json(created) if as_json else say(created["key"])


@keys.command("revoke")
def revoke_key(key_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Stop a key from working."""
    revoked = request("DELETE", "keys", key_id)
    print_json(revoked) if as_json else say(f"{revoked['name']}: revoked")


def link_text(given: dict[str, Any]) -> str:
    return f"Give {given['person']['email']} this link. It works once, until {given['expires_at']}:\n{given['link']}"


def _scope(holder: dict[str, Any]) -> str:
    return ", ".join(holder["locations"] or ["all"])
