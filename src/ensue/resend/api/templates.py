"""Templates."""

from ensue.core.access import Permission
from ensue.features.messaging.tables import MailTemplate
from ensue.resend import PREFIX, templates
from ensue.resend.templates import NewResendTemplate, ResendTemplateChanges
from ensue.resend.wire import Json, Windowed, deleted, ref
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("resend", PREFIX)


@router.post("/templates", Permission.MANAGE_AUTOMATIONS, status=201, body=NewResendTemplate)
async def create_template(caller: Door) -> Json:
    return ref("template", await caller.write(templates.create, await caller.body(NewResendTemplate)))


@router.get("/templates", Permission.READ)
async def list_templates(caller: Door, window: Windowed) -> Json:
    return await window.read(caller, MailTemplate, templates.summary)


@router.get("/templates/{template}", Permission.READ)
async def get_template(caller: Door, template: str) -> Json:
    return templates.detail(await caller.read(templates.find, template))


@router.patch("/templates/{template}", Permission.MANAGE_AUTOMATIONS, body=ResendTemplateChanges)
async def update_template(caller: Door, template: str) -> Json:
    return ref("template", await caller.write(templates.update, template, await caller.body(ResendTemplateChanges)))


@router.delete("/templates/{template}", Permission.MANAGE_AUTOMATIONS)
async def delete_template(caller: Door, template: str) -> Json:
    return deleted("template", await caller.write(templates.remove, template))


@router.post("/templates/{template}/publish", Permission.MANAGE_AUTOMATIONS)
async def publish_template(caller: Door, template: str) -> Json:
    return ref("template", await caller.write(templates.publish, template))


@router.post("/templates/{template}/duplicate", Permission.MANAGE_AUTOMATIONS)
async def duplicate_template(caller: Door, template: str) -> Json:
    return ref("template", await caller.write(templates.duplicate, template))
