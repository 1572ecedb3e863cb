"""`ensue texting`."""

from typing import Annotated

import typer

from ensue.cli.online import connected, request
from ensue.cli.output import AsJson, print_json, print_table, say

commands = typer.Typer()
texting = typer.Typer(help="Twilio's webhooks, and what unknown numbers start.", no_args_is_help=True)
commands.add_typer(texting, name="texting", rich_help_panel="Records")


@texting.command()
def webhooks(connection: str, as_json: AsJson = False) -> None:
    """Show the URLs to give Twilio for a connection's number."""
    urls = request("GET", "connections", connection, "twilio")
    if as_json:
        print_json(urls)
        return
    for hook in ("messages", "calls", "delivery"):  # not a table, which would fold the URLs
        say(f"{hook:9}{urls[hook]}")
    if not urls["is_public"]:
        say("Twilio cannot reach these until ENSUE_URL is set to the server's public address.", error=True)


@texting.command()
def settings(
    leads: Annotated[bool | None, typer.Option(help="Whether an unknown number's text or call creates a lead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show or change the settings."""
    with connected() as client:
        if leads is not None:
            client.request("PATCH", "/texting/settings", {"leads_from_unknown_numbers": leads})
        found = client.request("GET", "/texting/settings")
    print_json(found) if as_json else print_table(("Setting", "Value"), found.items(), "")
