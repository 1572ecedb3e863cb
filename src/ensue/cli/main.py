"""`ensue`."""

import typer

from ensue.cli import data, inbound, offline, online, server

app = typer.Typer(
    help="Ensue runs automations: an event or a schedule starts a durable run of steps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (server.commands, offline.commands, online.commands, inbound.commands, data.commands):
    app.add_typer(commands)


def main() -> None:
    app()
