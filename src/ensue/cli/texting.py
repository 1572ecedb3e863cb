"""`ensue texting`."""

from typing import Annotated
from urllib.parse import quote

import typer

from ensue.cli.online import connected
from ensue.cli.output import AsJson, print_json, print_table

commands = typer.Typer()
texting = typer.Typer(help="Twilio's webhooks, and what unknown numbers start.", no_args_is_help=True)
commands.add_typer(texting, name="texting", rich_help_panel="Records")


@texting.command()
def webhooks(connection: str, as_json: AsJson = False) -> None:
    """Show the URLs to give Twilio for a connection's number."""
    with connected() as client:
        urls = client.request("GET", f"/connections/{quote(connection, safe='')}/twilio")
    if as_json:
        print_json(urls)
        return
    for hook in ("messages", "calls", "delivery"):  # not a table, which would fold the URLs
        typer.echo(f"{hook:9}{urls[hook]}")
    if not urls["is_public"]:
        typer.echo("Twilio cannot reach these until ENSUE_URL is set to the server's public address.", err=True)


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
