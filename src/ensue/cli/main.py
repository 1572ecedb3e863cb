"""`ensue`."""

import io
import sys

import typer

from ensue.cli import (
    alerts,
    audit,
    automations,
    backtest,
    billing,
    brakes,
    connections,
    contacts,
    control,
    domains,
    inbound,
    lookups,
    mail,
    mappings,
    mcp,
    moving,
    offline,
    people,
    recipes,
    records,
    runs,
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
# In the order of `--help`.
for module in (
    *(recipes, server, mcp, offline, automations, runs, why, alerts, control, upcoming, brakes, versions, backtest),
    *(inbound, lookups, mappings, contacts, mail, domains, moving, connections, records, billing, sync, people),
    *(audit, workspaces, texting),
):
    app.add_typer(module.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show must not end a command
    app()
