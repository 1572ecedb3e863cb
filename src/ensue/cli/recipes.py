"""`ensue recipes` and `ensue demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ensue.cli.output import AsJson, fail, failing_on, print_json, print_list, say
from ensue.settings import SettingsError

commands = typer.Typer()
_PANEL = "Getting started"


@commands.command(rich_help_panel=_PANEL)
def recipes(
    name: Annotated[str | None, typer.Argument(help="Copy this one and its scenario here.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the ready-made automations, or copy one to start from."""
    from ensue import recipes as shelf
    from ensue.language.errors import suggest

    if name is None:
        found = [{"name": each, "description": shelf.description(each)} for each in shelf.names()]
        print_list(found, ("Name", "What it does"), (tuple(each.values()) for each in found), "", as_json)
        return
    if name not in shelf.names():
        fail(f"There is no recipe '{name}'.{suggest(name, shelf.names())}")
    copies = {Path(file.name): file.read_bytes() for file in shelf.files_of(name)}
    with failing_on(OSError):
        if changed := [path for path, content in copies.items() if path.exists() and path.read_bytes() != content]:
            fail(f"{changed[0]} is here already, and differs. Nothing was copied.")
        for path, content in copies.items():
            path.write_bytes(content)
    document, scenario = copies
    next_steps = (
        f"Wrote {document} and {scenario}.\nTry it: ensue simulate {scenario}\nUse it: ensue apply {document} --on"
    )
    print_json({"data": list(map(str, copies))}) if as_json else say(next_steps)


@commands.command(rich_help_panel=_PANEL)
def demo(
    serve: Annotated[
        bool | None, typer.Option(help="Then serve the web app on sample data. At a terminal, that is the default.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any that is free.")] = 0,
) -> None:
    """Play two weeks of chasing failed payments, on sample data. Nothing is sent, charged or kept."""
    from ensue.simulate.demo import story

    for heading, lines in story():
        say(f"\n{heading}")
        for when, text in lines:
            say(f"  {when:<8}{text}")
    say("\nThat was the real engine, on a virtual clock. To make it yours: ensue recipes dunning")
    if serve or (serve is None and (port or sys.stdout.isatty())):
        _serve_demo(port)


def _serve_demo(port: int) -> None:
    from ensue.api import demo as demo_server

    def announce(link: str, home: Path) -> None:
        say(f"Open this link, which signs you in once: {link}")
        say(f"Data folder: {home}")
        say("Nothing leaves this machine. Press Ctrl+C to stop, which removes the data.")

    say("\nFilling the web app with three weeks of a fictional business...")
    with failing_on(SettingsError):
        demo_server.serve(port, announce)
