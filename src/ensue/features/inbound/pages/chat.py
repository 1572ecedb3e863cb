"""The page of a `chat` trigger. The page itself carries the conversation, signed so that it cannot be rewritten."""

import secrets
from dataclasses import dataclass

from fastapi import Request, Response

from ensue.automations.results import await_result
from ensue.core import links
from ensue.core.errors import Invalid, NotFound
from ensue.core.keyring import Keyring
from ensue.features.inbound.addresses import Address, Directory
from ensue.features.inbound.checks import milliseconds
from ensue.features.inbound.deliveries import delivery
from ensue.features.inbound.pages import render
from ensue.features.inbound.pages.posts import posted, typed
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.language.values import to_text
from ensue.machine.state import LIVE
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import notice, page

MAX_MESSAGE = 4000
MAX_HISTORY = 20


@dataclass(slots=True)
class _Conversation:
    keyring: Keyring
    address: Address
    id: str
    turn: int
    history: list[dict[str, str]]

    @classmethod
    def resume(cls, keyring: Keyring, address: Address, state: str | None) -> "_Conversation":
        if not state:
            return cls(keyring, address, f"chat_{secrets.token_hex(12)}", 0, [])
        try:
            conversation_id, turn, history = links.read(keyring, _purpose(address), state)
        except NotFound:
            raise Invalid("This conversation cannot be read. Open the chat again to start a new one.") from None
        return cls(keyring, address, conversation_id, turn, loads_stored(history))

    def show(self, status: int = 200, *, draft: str = "", error: str = "", is_waiting: bool = False) -> Response:
        settings = self.address.trigger.settings
        recent = [{**entry, "text": entry["text"][:MAX_MESSAGE]} for entry in self.history[-MAX_HISTORY:]]
        return render(
            "chat.html",
            settings["title"],
            settings["description"],
            status,
            history=self.history,
            state=links.sign(self.keyring, _purpose(self.address), self.id, self.turn, dumps(recent)),
            draft=draft,
            error=error,
            is_waiting=is_waiting,
            max_message=MAX_MESSAGE,
        )


@page
async def show_chat(request: Request, engine: RunningEngine, token: str) -> Response:
    address = await Directory.of(request).find("chat", token)
    if not address.automation.is_on:
        return _closed(address)
    return _Conversation.resume(engine.services.keyring, address, None).show()


@page
async def send_chat_message(request: Request, engine: RunningEngine, token: str) -> Response:
    address = await Directory.of(request).find("chat", token)
    automation, keyring = address.automation, engine.services.keyring
    if not automation.is_on:
        return _closed(address)
    given = typed(await posted(request))
    conversation = _Conversation.resume(keyring, address, given.get("state"))
    message = given.get("message", "").replace("\r\n", "\n").strip()
    if not 0 < len(message) <= MAX_MESSAGE:
        return conversation.show(422, draft=message, error=f"Write a message of up to {MAX_MESSAGE:,} characters.")

    # Sending the same turn again starts no run, which is also how a slow reply is collected.
    key = f"{conversation.id}:{conversation.turn}:{keyring.digest('chat', message)}"
    payload = {"message": message, "conversationId": conversation.id, "history": conversation.history}
    event = delivery(automation.workspace_id, (automation.id, address.trigger.key), "chat", payload, key=key)
    await engine.receive([event])
    timeout_s = milliseconds(address.trigger.settings["timeout"]) / 1000
    result = await await_result(engine, event.workspace_id, event.id, timeout_s)
    if result.status in LIVE:
        return conversation.show(202, draft=message, is_waiting=True)
    conversation.turn += 1
    if result.status != "success":
        return conversation.show(502 if result.run_id else 422, draft=message, error="This could not be answered.")
    conversation.history = [*conversation.history, {"role": "user", "text": message}]
    if (reply := (result.output or {}).get("reply")) not in (None, ""):
        conversation.history.append({"role": "assistant", "text": to_text(reply)})
    return conversation.show()


def _purpose(address: Address) -> str:
    return f"conversation {address.automation.id} {address.trigger.key}"


def _closed(address: Address) -> Response:
    return notice(address.trigger.settings["title"], "This chat is closed.", 503)
