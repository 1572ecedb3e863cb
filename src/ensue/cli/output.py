"""Printing results and failures."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, *, error: bool = False) -> None:
    """Users' text must not steer the terminal, so control characters are shown, not obeyed."""
    print(_CONTROLS.sub("\ufffd", text), file=sys.stderr if error else sys.stdout, flush=True)


def fail(message: str) -> NoReturn:
    say(message, error=True)
    raise typer.Exit(1)


@contextmanager
def failing_on(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        fail(str(error))


def print_json(value: Any) -> None:
    import msgspec

    from ensue.language.jsoncodec import dumps

    print(msgspec.json.format(dumps(value), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], empty: str) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for number, heading in enumerate(headings, 1):
        table.add_column(heading, no_wrap=number < len(headings), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_CONTROLS.sub("\ufffd", "" if cell is None else str(cell))) for cell in row))
    if table.row_count:
        Console(width=None if sys.stdout.isatty() else 1000).print(table)
    else:
        say(empty)


def print_list(
    found: list[Any], headings: Sequence[str], rows: Iterable[Sequence[Any]], empty: str, as_json: bool
) -> None:
    print_json({"data": found}) if as_json else print_table(headings, rows, empty)
