"""Commands that run the engine."""

from pathlib import Path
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
    _run((host, port), api=True)


@commands.command(rich_help_panel="Server")
def worker(
    host: Annotated[str, typer.Option(help="The address for --port.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Serve health and metrics here.")] = None,
) -> None:
    """Run the engine alone, sharing the work in a PostgreSQL database."""
    _run(None if port is None else (host, port), api=False)


@commands.command(rich_help_panel="Server")
def backup(
    file: Path,
    keys: Annotated[bool, typer.Option(help="Include the data folder's secret key and API key.")] = True,
) -> None:
    """Write a consistent copy of everything to one new file. The server may be running."""
    from ensue.assembly.backups import back_up

    with failing_on(SettingsError):
        has_key = back_up(Settings.from_environment(), file, with_keys=keys)
    say(
        f"Wrote {file}. "
        + ("It holds the secret key: keep it private." if has_key else "Restoring it needs the secret key too.")
    )


@commands.command(rich_help_panel="Server")
def restore(file: Path) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup."""
    from ensue.assembly import backups

    with failing_on(SettingsError):
        backups.restore(Settings.from_environment(), file)
    say(f"Restored {file}. Runs go on from where it was taken, so anything sent since then can be sent again.")


def _run(address: tuple[str, int] | None, *, api: bool) -> None:
    from ensue.api import server

    def announce(url: str | None, owner_link: str | None) -> None:
        say(f"Ensue is listening on {url}" if url else "Ensue is working")
        say(f"Data folder: {settings.home}")
        if api and not settings.api_key and settings.api_key_file.exists():
            say(f"The owner's API key is in {settings.api_key_file}; commands on this machine find it there.")
        if owner_link:
            say(f"To create the owner's account, open this link within a day: {owner_link}")

    with failing_on(SettingsError):
        settings = Settings.from_environment()
        server.serve(settings, address, announce, api=api)
