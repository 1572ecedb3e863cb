"""Commands that run the engine."""

from typing import Annotated

import typer

from ensue.cli.output import failing_on, say
from ensue.settings import DEFAULT_PORT, Settings, SettingsError

commands = typer.Typer()


@commands.command(rich_help_panel="Server")
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
) -> None:
    """Run the API and the engine."""
    _run((host, port))


def _run(address: tuple[str, int] | None) -> None:
    from ensue.api import server

    def announce(url: str | None) -> None:
        say(f"Ensue is listening on {url}" if url else "Ensue is working")
        say(f"Data folder: {settings.home}")
        if not settings.api_key and settings.api_key_file.exists():
            say(f"The owner's API key is in {settings.api_key_file}; commands on this machine find it there.")

    with failing_on(SettingsError):
        settings = Settings.from_environment()
        server.serve(settings, address, announce)
