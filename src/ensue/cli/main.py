"""`ensue`."""

import io
import sys

import typer

from ensue.cli import (
    backtest,
    billing,
    brakes,
    connections,
    contacts,
    control,
    data,
    domains,
    inbound,
    mail,
    mcp,
    moving,
    offline,
    online,
    people,
    recipes,
    records,
    server,
    sync,
    texting,
    upcoming,
    versions,
    why,
    workspaces,
)

app = typer.Typer(
    help="Ensue runs automations: an event or a schedule starts a durable run of steps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (
    recipes.commands,
    server.commands,
    mcp.commands,
    offline.commands,
    online.commands,
    why.commands,
    control.commands,
    upcoming.commands,
    brakes.commands,
    versions.commands,
    backtest.commands,
    inbound.commands,
    data.commands,
    contacts.commands,
    mail.commands,
    domains.commands,
    moving.commands,
    connections.commands,
    records.commands,
    billing.commands,
    sync.commands,
    people.commands,
    workspaces.commands,
    texting.commands,
):
    app.add_typer(commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show must not end a command
    app()
