"""Reading what was posted, JSON or a form, as a payload."""

from collections.abc import AsyncGenerator, Iterable
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser

from ensue.core.errors import Invalid
from ensue.core.events import check_size
from ensue.language.jsoncodec import JsonError, loads

_MAX_FIELDS = 1000


async def read_payload(headers: Headers, body: bytes) -> dict[str, Any]:
    if not body.strip():
        return {}
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type.endswith(("/json", "+json")):
        return as_object(loads(body))
    # Many senders label JSON as text, or leave their client's default of a form.
    if body.lstrip().startswith((b"{", b"[")):
        try:
            return as_object(loads(body))
        except JsonError:
            pass
    try:
        if media_type == "multipart/form-data":
            payload = gather(await _parts(headers, body))
        elif media_type == "application/x-www-form-urlencoded":
            payload = gather(parse_qsl(body.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS))
        else:
            payload = as_object(body.decode())
        check_size(payload)  # as JSON it can be larger than it came
    except UnicodeError:
        raise Invalid("The body is not valid UTF-8.") from None
    except (MultiPartException, ValueError) as error:
        raise Invalid(f"The form cannot be read: {error}") from None
    return payload


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"body": value}


def gather(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that comes more than once gets a list."""
    grouped: dict[str, list[Any]] = {}
    for name, value in pairs:
        grouped.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in grouped.items()}


async def _parts(headers: Headers, body: bytes) -> list[tuple[str, Any]]:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    form = await MultiPartParser(headers, stream(), max_fields=_MAX_FIELDS).parse()
    await form.close()
    return [
        (name, part if isinstance(part, str) else {"filename": part.filename, "size": part.size})
        for name, part in form.multi_items()
    ]
