"""The inbound routes."""

from ensue.core.access import Permission
from ensue.features.inbound import hooks, triggers
from ensue.features.inbound.addresses import PATHS, Directory, note_change
from ensue.features.inbound.pages import answers, chat, forms
from ensue.features.inbound.triggers import Triggers
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("triggers")

for path, show, take in (
    (PATHS["webhook"], hooks.check_webhook, hooks.receive_webhook),
    (PATHS["web_service"], hooks.check_web_service, hooks.call_web_service),
    (PATHS["form"], forms.show_form, forms.submit_form),
    (PATHS["chat"], chat.show_chat, chat.send_chat_message),
    ("/answer/", answers.show_question, answers.answer_question),
):
    router.page(path + "{token}", show, take)


@router.get("/automations/{name}/triggers", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def list_triggers(caller: Door, name: str) -> Triggers:
    """The active version's triggers, with their secret URLs and the state of their polls."""
    return await caller.read(triggers.listed, Directory.of(caller.request), name)


@router.post("/automations/{name}/triggers/replace-urls", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def replace_trigger_urls(caller: Door, name: str) -> Triggers:
    """Give every trigger of the automation a new URL. The old ones stop working."""
    replaced = await caller.write(triggers.replace_urls, Directory.of(caller.request), name)
    note_change()
    return replaced


@router.post("/automations/{name}/triggers/{key}/reset", Permission.MANAGE_AUTOMATIONS, by_location=True)
async def reset_poll(caller: Door, name: str, key: str) -> Triggers:
    """Forget a poll's records and cursor. Its next poll only takes a baseline."""
    return await caller.write(triggers.reset_poll, Directory.of(caller.request), name, key)
