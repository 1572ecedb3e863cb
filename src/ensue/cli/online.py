"""What the commands that talk to a server share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensue.cli.output import fail, failing_on
from ensue.settings import SettingsError

if TYPE_CHECKING:
    from ensue.client import Client

PANEL = "With a running server"
Limit = Annotated[int, typer.Option(min=1, max=1000, help="How many to show.")]


@contextmanager
def connected(timeout: float = 30) -> Iterator["Client"]:
    from ensue.client import Client, ClientError

    with failing_on(ClientError, SettingsError, OSError), Client(timeout=timeout) as client:
        yield client


def path(*segments: str) -> str:
    from ensue.client.client import segment

    return "/" + "/".join(map(segment, segments))


def request(method: str, *segments: str, body: Any = None, **query: Any) -> Any:
    with connected() as client:
        return client.request(method, path(*segments), body, **query)


def every(*segments: str, **query: Any) -> list[dict[str, Any]]:
    with connected() as client:
        return list(client.each(path(*segments), **query))


def read_json(text: str, what: str) -> Any:
    """JSON as typed, or from a file (@path), or from standard input (-)."""
    from ensue.language.jsoncodec import JsonError, loads

    try:
        if text == "-":
            return loads(sys.stdin.buffer.read())
        return loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
    except (JsonError, OSError) as error:
        fail(f"{what} cannot be read: {error}")
