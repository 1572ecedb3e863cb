"""What the editor sends to the assistant, and what it gets back."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ensue.definition.diff import Change


class Said(Struct, forbid_unknown_fields=True):
    """Words only, so that a caller cannot make up a tool's answer."""

    role: Literal["user", "assistant"]
    text: str


class AssistantRequest(Struct, forbid_unknown_fields=True):
    request: Annotated[str, Meta(max_length=20_000, pattern=r"\S")]
    document: dict[str, Any]
    compare_with: dict[str, Any] | None = None  # what changes are listed against, if not `document`
    history: Annotated[list[Said], Meta(max_length=100)] = []


class AssistantUpdate(Struct, omit_defaults=True):
    type: Literal["text", "doing", "draft", "waiting", "failed", "done"]
    text: str | None = None
    document: dict[str, Any] | None = None
    changes: list[Change] | None = None
