"""`ensue connections`. No message repeats an argument's value, since any may be a secret."""

import sys
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensue.cli.online import PANEL, connected, every, path, request
from ensue.cli.output import AsJson, fail, print_json, print_list, say

if TYPE_CHECKING:
    from ensue.catalog.declarations import ConnectionKind
    from ensue.catalog.fields import Field

commands = typer.Typer()
connections = typer.Typer(no_args_is_help=True, help="Store and check the credentials of outside services.")
commands.add_typer(connections, name="connections", rich_help_panel=PANEL)

_CHECK_PATIENCE_S = 150  # longer than a silent service keeps the server waiting
Settings = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SETTING=VALUE]...",
        help="SETTING=@FILE reads a file, SETTING=- standard input, and SETTING alone asks without showing the answer.",
    ),
]


@connections.command("list")
def list_connections(as_json: AsJson = False) -> None:
    """List connections, without their secrets."""
    found = every("connections")
    rows = ((each["name"], each["kind"], _shown(each), each["broken"]) for each in found)
    print_list(
        found,
        ("Name", "Kind", "Settings", "Broken"),
        rows,
        "No connections yet. Try: ensue connections add --help",
        as_json,
    )


@connections.command("add")
def add_connection(name: str, kind: str, settings: Settings = None, as_json: AsJson = False) -> None:
    """Create or replace a connection. At a terminal, it asks for the required settings that are left out."""
    values = _read_settings(_kind(kind), settings or [])
    saved = request("PUT", "connections", name, body={"kind": kind, "settings": values})
    print_json(saved) if as_json else say(f"{name}: saved")


@connections.command("check")
def check_connection(name: str, as_json: AsJson = False) -> None:
    """Try a connection, and mend it if it works again. Exits with 1 unless it works."""
    with connected(timeout=_CHECK_PATIENCE_S) as client:
        found = client.request("POST", path("connections", name, "check"))
    if as_json:
        print_json(found)
    if not found["ok"]:
        fail(f"{name} {'is broken' if found['connection']['broken'] else 'did not work'}: {found['detail']}")
    if not as_json:
        say(f"{name} works: {found['detail']}")


@connections.command("remove")
def remove_connection(name: str, as_json: AsJson = False) -> None:
    """Remove a connection. Runs that need it wait until one of that name is added."""
    removed = request("DELETE", "connections", name)
    print_json(removed) if as_json else say(f"{name}: removed")


def _shown(connection: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in connection["settings"].items() if value is not None)


def _kind(name: str) -> "ConnectionKind":
    from ensue.assembly.features import CATALOG
    from ensue.language.errors import suggest

    kinds = CATALOG.connections
    return kinds.get(name) or fail(f"KIND must be one of {', '.join(kinds)}.{suggest(name, kinds)}")


def _read_settings(kind: "ConnectionKind", arguments: list[str]) -> dict[str, Any]:
    fields = {field.name: field for field in kind.settings}
    given: dict[str, str | None] = {}
    for number, argument in enumerate(arguments, 1):
        name, has_value, value = argument.partition("=")
        if name not in fields:
            fail(f"Setting {number} is none of those that a {kind.name} connection has: {', '.join(fields)}.")
        given[name] = value if has_value else None
    if list(given.values()).count("-") > 1:
        fail("Only one setting can be read from standard input.")
    if sys.stdin.isatty():
        given |= {name: None for name, field in fields.items() if field.required and name not in given}
    return {name: _typed(fields[name], _text(name, value)) for name, value in given.items()}


def _text(name: str, value: str | None) -> str:
    if value is None:
        if not sys.stdin.isatty():
            fail(f"There is no terminal at which to ask for '{name}'. Use {name}=- or {name}=@FILE.")
        return getpass(f"{name}: ") or fail(f"No {name} was given.")
    if value != "-" and not value.startswith("@"):
        return value
    try:
        content = sys.stdin.buffer.read() if value == "-" else Path(value[1:]).expanduser().read_bytes()
        text = content.decode("utf-8-sig").rstrip("\r\n")
    except OSError as error:
        fail(f"The file for '{name}' cannot be read: {error.strerror}")
    except (UnicodeError, RuntimeError):
        fail(f"'{name}' cannot be read as UTF-8 text.")
    return text or fail(f"What was read for '{name}' is empty.")


def _typed(field: "Field", text: str) -> Any:
    from ensue.language.jsoncodec import JsonError, loads

    if field.type in ("string", "duration", "decimal"):
        return text
    try:
        return loads(text)
    except JsonError:
        fail(f"'{field.name}' must be JSON, of the type {field.type}.")
