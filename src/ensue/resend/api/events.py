"""Sending events, and their definitions."""

from msgspec import Struct

from ensue.core.access import Permission
from ensue.resend import PREFIX, events, idempotency
from ensue.resend.events import NewDefinition, Schema, SentEvent
from ensue.resend.tables import EventDefinition
from ensue.resend.wire import Json, Windowed, deleted, ref
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("resend", PREFIX)


class DefinitionChanges(Struct, forbid_unknown_fields=True):
    schema: Schema
    identifier: str | None = None  # clients repeat it


@router.post("/events/send", Permission.SEND_EVENTS, status=202, body=SentEvent)
async def send_event(caller: Door) -> Json:
    """The same Idempotency-Key, event name and contact within 24 hours start nothing."""
    key = idempotency.key_of(caller)
    event, address = await caller.read(events.checked, caller.services, await caller.body(SentEvent))
    if key is not None:  # a repeat gets the first one's id, which intake knows or, after a crash, has yet to see
        claim = caller.actor, caller.services.keyring, ["event", key, event.name, address], None, event.id
        event.id = await caller.engine.operate(lambda cycle: idempotency.claim(cycle.tx, *claim), shares=True)
    await caller.engine.receive([event])
    return {"object": "event", "event": event.name}


@router.post("/events", Permission.MANAGE_AUTOMATIONS, status=201, body=NewDefinition)
async def create_event(caller: Door) -> Json:
    return ref("event", (await caller.write(events.define, await caller.body(NewDefinition))).id)


@router.get("/events", Permission.READ)
async def list_events(caller: Door, window: Windowed) -> Json:
    return await window.read(caller, EventDefinition, events.view)


@router.get("/events/{event:path}", Permission.READ)
async def get_event(caller: Door, event: str) -> Json:
    return events.view(await caller.read(events.find, event))


@router.patch("/events/{event:path}", Permission.MANAGE_AUTOMATIONS, body=DefinitionChanges)
async def update_event(caller: Door, event: str) -> Json:
    changes = await caller.body(DefinitionChanges)
    return ref("event", (await caller.write(events.redefine, event, changes.schema)).id)


@router.delete("/events/{event:path}", Permission.MANAGE_AUTOMATIONS)
async def delete_event(caller: Door, event: str) -> Json:
    return deleted("event", (await caller.write(events.remove, event)).id)
