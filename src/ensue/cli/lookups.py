"""`ensue lookups`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, every, read_json, request
from ensue.cli.output import AsJson, print_json, print_list, say

commands = typer.Typer()
lookups = typer.Typer(no_args_is_help=True, help="Read and change lookup tables.")
commands.add_typer(lookups, name="lookups", rich_help_panel=PANEL)

OfAutomation = Annotated[str | None, typer.Option(help="In this automation's scope, not the workspace's.")]
OfContact = Annotated[str | None, typer.Option(help="In this contact's scope: an email, phone or id.")]
OfAccount = Annotated[str | None, typer.Option(help="In this account's scope.")]


def _text(value: Any) -> str:
    from ensue.language.jsoncodec import dumps

    return value if isinstance(value, str) else dumps(value)


@lookups.command("list")
def list_entries(
    table: Annotated[str | None, typer.Argument()] = None,
    automation: OfAutomation = None,
    contact: OfContact = None,
    account: OfAccount = None,
    as_json: AsJson = False,
) -> None:
    """List entries, of every table and scope unless one is named."""
    found = every("lookups", table=table, automation=automation, contact=contact, account=account)
    rows = ((e["table"], e["scope"], e["owner"], e["key"], e["expires_at"], _text(e["value"])) for e in found)
    print_list(found, ("Table", "Scope", "Owner", "Key", "Expires", "Value"), rows, "No entries.", as_json)


@lookups.command("get")
def get_entry(
    table: str,
    key: str,
    automation: OfAutomation = None,
    contact: OfContact = None,
    account: OfAccount = None,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show an encrypted value.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print an entry's value."""
    owner = {"automation": automation, "contact": contact, "account": account}
    entry = request("GET", "lookups", table, key, reveal=reveal, **owner)
    print_json(entry) if as_json else say(_text(entry["value"]))


@lookups.command("set")
def set_entry(
    table: str,
    key: str,
    value: str,
    parse: Annotated[bool, typer.Option("--parse", help="VALUE is JSON, @file or -, not plain text.")] = False,
    expires_in: Annotated[str | None, typer.Option(help="Such as '30 days'.")] = None,
    encrypted: Annotated[bool, typer.Option("--encrypted", help="Encrypt the value.")] = False,
    automation: OfAutomation = None,
    contact: OfContact = None,
    account: OfAccount = None,
    as_json: AsJson = False,
) -> None:
    """Create or replace an entry."""
    owner = {"automation": automation, "contact": contact, "account": account}
    body = {
        "value": read_json(value, "The value") if parse else value,
        "expires_in": expires_in,
        "encrypted": encrypted,
    }
    entry = request("PUT", "lookups", table, key, body=body, **owner)
    print_json(entry) if as_json else say(f"{table}: {key} is set in the {entry['scope']} scope")


@lookups.command("delete")
def delete_entry(
    table: str,
    key: str,
    automation: OfAutomation = None,
    contact: OfContact = None,
    account: OfAccount = None,
    as_json: AsJson = False,
) -> None:
    """Remove an entry."""
    entry = request("DELETE", "lookups", table, key, automation=automation, contact=contact, account=account)
    print_json(entry) if as_json else say(f"{table}: {key} is deleted")
