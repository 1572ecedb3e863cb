"""`ensue billing`."""

from typing import Annotated

import typer

from ensue.cli.online import connected, request
from ensue.cli.output import AsJson, print_json, print_table

commands = typer.Typer()
billing = typer.Typer(help="The settings of billing notices and of the customers' pages.", no_args_is_help=True)
commands.add_typer(billing, name="billing", rich_help_panel="Records")


@billing.command("set")
def change(
    sender: Annotated[str | None, typer.Option(help="Whom the notices come from.")] = None,
    reply_to: str | None = None,
    business_name: str | None = None,
    payment_instructions: Annotated[str | None, typer.Option(help="Shown with an invoice that is owed.")] = None,
    renewal_window_days: int | None = None,
    link_days: Annotated[int | None, typer.Option(help="How long a link to a customer's page works.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change settings. An empty text puts one back to its default."""
    given = {name: value for name, value in locals().items() if name != "as_json" and value is not None}
    with connected() as client:
        client.request(
            "PATCH", "/billing/settings", {name: None if value == "" else value for name, value in given.items()}
        )
    show(as_json)


@billing.command()
def show(as_json: AsJson = False) -> None:
    """Show the settings."""
    found = request("GET", "billing", "settings")
    print_json(found) if as_json else print_table(("Setting", "Value"), found.items(), "")
