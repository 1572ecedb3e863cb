"""`ensue mappings`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, every, request
from ensue.cli.output import AsJson, print_json, print_list, print_table, say

commands = typer.Typer()
mappings = typer.Typer(no_args_is_help=True, help="Import and list field mappings.")
commands.add_typer(mappings, name="mappings", rich_help_panel=PANEL)


@mappings.command("import")
def import_mapping(
    name: str,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    encoding: Annotated[str, typer.Option(help="Such as cp1252 or utf-16.")] = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Create or replace a mapping from a CSV file with the columns source and target."""
    mapping = request("PUT", "mappings", name, body=file.read_bytes(), encoding=encoding)
    _print_mapping(mapping, as_json)
    if mapping["skipped_lines"] and not as_json:
        say(f"Lines skipped for lacking a source or a target: {', '.join(map(str, mapping['skipped_lines']))}")


@mappings.command("list")
def list_mappings(as_json: AsJson = False) -> None:
    """List mappings."""
    found = every("mappings")
    rows = ((mapping["name"], len(mapping["pairs"]), mapping["updated_at"]) for mapping in found)
    print_list(
        found, ("Name", "Pairs", "Updated"), rows, "No mappings yet. Try: ensue mappings import NAME FILE", as_json
    )


@mappings.command("show")
def show_mapping(name: str, as_json: AsJson = False) -> None:
    """Print a mapping's pairs."""
    _print_mapping(request("GET", "mappings", name), as_json)


@mappings.command("delete")
def delete_mapping(name: str, as_json: AsJson = False) -> None:
    """Remove a mapping."""
    mapping = request("DELETE", "mappings", name)
    print_json(mapping) if as_json else say(f"{name}: deleted")


def _print_mapping(mapping: dict[str, Any], as_json: bool) -> None:
    rows = ((pair["source"], pair["target"]) for pair in mapping["pairs"])
    print_json(mapping) if as_json else print_table(("Source", "Target"), rows, "")
