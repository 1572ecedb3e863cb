"""The limits on a value that is kept between runs."""

from typing import Any

from ensue.core.errors import Invalid, TooLarge
from ensue.language.jsoncodec import JsonError, dumps, loads

MAX_VALUE_BYTES = 256 * 1024


def encode(value: Any, name: str) -> str:
    text = dumps(value)
    if len(text.encode()) > MAX_VALUE_BYTES:
        raise TooLarge(f"'{name}' is larger than the limit of {MAX_VALUE_BYTES // 1024} KB.")
    try:
        loads(text)  # else a value that each run wraps once more would nest without end
    except JsonError as error:
        raise Invalid(f"'{name}' cannot be kept: {error}.") from None
    return text
