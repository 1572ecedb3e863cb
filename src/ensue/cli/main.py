"""`ensue`."""

import typer

from ensue.cli import contacts, control, data, domains, inbound, mail, moving, offline, online, server, versions

app = typer.Typer(
    help="Ensue runs automations: an event or a schedule starts a durable run of steps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (
    server.commands,
    offline.commands,
    online.commands,
    control.commands,
    versions.commands,
    inbound.commands,
    data.commands,
    contacts.commands,
    mail.commands,
    domains.commands,
    moving.commands,
):
    app.add_typer(commands)


def main() -> None:
    app()
