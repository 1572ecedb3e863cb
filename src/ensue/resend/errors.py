"""Refusals as Resend words them. Its clients choose their exception by the status and the name."""

from typing import Any

import msgspec
from msgspec import Struct, field

from ensue.core.errors import Refused
from ensue.resend import PREFIX

_NAMES = {403: "restricted_api_key", 404: "not_found", 405: "method_not_allowed"}


class Failure(Struct):
    status: int = field(name="statusCode")
    name: str
    message: str


class NamedRefusal(Refused):
    """One for which Resend has a status and a name of its own."""

    def __init__(self, status: int, name: str, message: str) -> None:
        super().__init__(message)
        self.status, self.name = status, name


def is_resends(path: str) -> bool:
    return path.startswith(f"{PREFIX}/")


def failure(error: Exception, status: int, message: str) -> Failure:
    if isinstance(error, NamedRefusal):
        return Failure(error.status, error.name, message)
    if status == 401 and message.startswith("Send an API key"):
        return Failure(status, "missing_api_key", message)
    if status == 422 and "missing required field" in message:
        return Failure(status, "missing_required_field", message)
    name = "application_error" if status >= 500 else _NAMES.get(status, "validation_error")
    return Failure(422 if status == 409 else status, name, message)


def with_failures(document: dict[str, Any]) -> dict[str, Any]:
    """Say in an OpenAPI document that the adapter's routes refuse in this shape."""
    content = {"application/json": {"schema": msgspec.json.schema(Failure)["$defs"]["Failure"]}}
    for path, operations in document["paths"].items():
        for operation in operations.values() if is_resends(path) else ():
            operation["responses"]["default"]["content"] = content
    return document
