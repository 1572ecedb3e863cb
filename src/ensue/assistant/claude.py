"""The Messages API, through the official package. That is slow to import, so this module is loaded on first use."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import anthropic
import httpx2

from ensue.assistant.declarations import DEFAULT_MODEL, DEFAULT_URL
from ensue.assistant.transport import EngineTransport
from ensue.catalog.outcomes import Fault
from ensue.core.tables import Connection
from ensue.engine.engine import Engine
from ensue.outbound.transports import Unanswered

_MAX_TOKENS = 16_000
_BROKE_OFF = "The line to Claude dropped before it had finished. Try again."


@dataclass(frozen=True, slots=True)
class ToolUse:
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, since the package would round its numbers


@dataclass(frozen=True, slots=True)
class Reply:
    content: list[dict[str, Any]]  # to be sent back as the assistant's message
    uses: list[ToolUse]
    stop_reason: str


@dataclass(frozen=True, slots=True)
class Claude:
    client: anthropic.AsyncAnthropic
    model: str

    async def reply(
        self, system: str, tools: list[Any], messages: list[Any], on_text: Callable[[str], Awaitable[None]]
    ) -> Reply:
        arguments: defaultdict[int, list[str]] = defaultdict(list)
        is_whole = False
        async with self.client.messages.stream(
            model=self.model,
            max_tokens=_MAX_TOKENS,
            system=system,
            tools=tools,
            messages=messages,
            cache_control={"type": "ephemeral"},
        ) as stream:
            async for event in stream:
                if event.type == "text":
                    await on_text(event.text)
                elif event.type == "content_block_delta" and event.delta.type == "input_json_delta":
                    arguments[event.index].append(event.delta.partial_json)
                is_whole = is_whole or event.type == "message_stop"
            if not is_whole:  # the package takes a stream that ends early for a whole one
                raise Fault(_BROKE_OFF, "passing")
            message = await stream.get_final_message()
        uses = [
            ToolUse(block.id, block.name, "".join(arguments[index]) or "{}")
            for index, block in enumerate(message.content)
            if block.type == "tool_use"
        ]
        said = [block for block in message.content if block.type != "text" or block.text.strip()]
        content = [block.model_dump(exclude_none=True, exclude={"parsed_output"}) for block in said]
        return Reply(content, uses, message.stop_reason or "end_turn")


@asynccontextmanager
async def connect(engine: Engine, settings: Mapping[str, Any]) -> AsyncIterator[Claude]:
    """Whatever goes wrong with a call inside is raised as a `Fault`, in words for the person who waits."""
    key, model = settings["api_key"], settings.get("model") or DEFAULT_MODEL
    transport = EngineTransport(engine.services.transports.http, key)
    try:
        # Each is given, so that none is read from the server's environment.
        async with anthropic.AsyncAnthropic(
            api_key=key,
            base_url=settings.get("base_url") or DEFAULT_URL,
            http_client=httpx2.AsyncClient(transport=transport, trust_env=False),
            open_telemetry=False,
            max_retries=0,
        ) as client:
            yield Claude(client, model)
    except anthropic.APIStatusError as error:
        raise _refusal(error, model, key) from None
    except (anthropic.APIError, Fault) as error:
        cause = error.__cause__ or error
        if isinstance(cause, Fault) and not isinstance(cause, Unanswered):
            raise cause from None
        raise Fault(_BROKE_OFF, "passing") from None


def _refusal(error: anthropic.APIStatusError, model: str, key: str) -> Fault:
    """An error in mid-stream comes under the status 200, and is known by its type."""
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    kind, said = (detail.get("type"), detail.get("message")) if isinstance(detail, dict) else (None, None)
    status, wait = error.status_code, error.response.headers.get("retry-after", "")
    if status == 401:
        return Fault("Anthropic refused the API key. An owner can replace it under Connections.", "unauthorized")
    if status == 429 or kind == "rate_limit_error":
        when = f"in {wait} seconds" if wait.isdecimal() else "in a minute"
        return Fault(f"The key has reached its rate limit at Anthropic. Try again {when}.", "passing")
    if status == 529 or kind == "overloaded_error":
        return Fault("Claude is overloaded just now. Try again in a moment.", "passing")
    if kind == "not_found_error":
        return Fault(f"Anthropic has no model '{model}' for this key. An owner can choose another under Connections.")
    reason = said.replace(key, "…")[:500] if isinstance(said, str) else f"status {status}"
    return Fault(f"Anthropic could not answer: {reason}", "permanent" if 300 <= status < 500 else "passing")


async def check(engine: Engine, connection: Connection, settings: Mapping[str, Any]) -> str:
    """Looks the model up, which costs nothing."""
    async with connect(engine, settings) as claude:
        found = await claude.client.models.retrieve(claude.model)
        if not isinstance(found, anthropic.types.ModelInfo) or not found.id:
            raise Fault("That address does not answer as the Anthropic API does.")
    return f"The key can use {found.display_name or found.id}."
