"""Messaging's routes."""

from ensue.core.access import Permission
from ensue.features.messaging import frequency, messages, pages, preferences, templates, tracking
from ensue.features.messaging.frequency import CapView
from ensue.features.messaging.messages import MessageStatus, MessageView
from ensue.features.messaging.templates import TemplateSample, TemplateView, view
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("messages")

_MANAGE = Permission.MANAGE_AUTOMATIONS
_TEMPLATE, _CAP = (
    {"type": "object", "properties": {field.name: {"description": field.description} for field in fields}}
    for fields in (templates.FIELDS, frequency.FIELDS)
)

for path, show in (
    (preferences.PATH, pages.show_preferences),
    (tracking.OPEN_PATH, pages.open_mail),
    (tracking.CLICK_PATH, pages.follow_link),
):
    router.signed.get(path + "{token}", operation_id=show.__name__)(show)
    router.signed.head(path + "{token}", operation_id=f"{show.__name__}_head")(show)
router.signed.post(preferences.PATH + "{token}", operation_id="change_preferences")(pages.change_preferences)


@router.get("/messages", Permission.READ, by_location=True)
async def list_messages(caller: Door, paging: Paged, status: MessageStatus | None = None) -> Page[MessageView]:
    """Emails and texts, newest first. `status=test_inbox` is the test inbox: what was not delivered."""
    return await caller.read(messages.messages, paging, status)


@router.get("/templates", Permission.READ)
async def list_templates(caller: Door, paging: Paged) -> Page[TemplateView]:
    """Mail templates, newest first."""
    return (await caller.read(templates.listed, paging)).map(view)


@router.post("/templates", _MANAGE, status=201, body=_TEMPLATE)
async def create_template(caller: Door) -> TemplateView:
    """Create a draft. It cannot send until it is published."""
    return view(await caller.write(templates.create, await caller.json("template")))


@router.post("/templates/preview", _MANAGE, body=_TEMPLATE)
async def preview_template(caller: Door) -> TemplateSample:
    """Fill the merge tags for a made-up recipient. Nothing is stored."""
    return templates.sample(await caller.json("template", 2 * 1024 * 1024))


@router.get("/templates/{template}", Permission.READ)
async def get_template(caller: Door, template: str) -> TemplateView:
    """A template, by id or alias, with the content of its draft."""
    return view(await caller.read(templates.find, template))


@router.patch("/templates/{template}", _MANAGE, body=_TEMPLATE)
async def update_template(caller: Door, template: str) -> TemplateView:
    """Change the draft. The published version keeps sending."""
    return view(await caller.write(templates.update, template, await caller.json("template")))


@router.post("/templates/{template}/publish", _MANAGE)
async def publish_template(caller: Door, template: str) -> TemplateView:
    """Make the draft the version that is sent."""
    return view(await caller.write(templates.publish, template))


@router.post("/templates/{template}/duplicate", _MANAGE, status=201)
async def duplicate_template(caller: Door, template: str) -> TemplateView:
    """Copy the draft to a new template, which has no alias."""
    return view(await caller.write(templates.duplicate, template))


@router.delete("/templates/{template}", _MANAGE)
async def remove_template(caller: Door, template: str) -> TemplateView:
    """Remove a template. Steps that name it fail from then on."""
    return view(await caller.write(templates.remove, template))


@router.get("/frequency-cap", Permission.READ)
async def get_frequency_cap(caller: Door) -> CapView:
    """The workspace's frequency cap."""
    return await caller.read(frequency.current)


@router.put("/frequency-cap", _MANAGE, body=_CAP)
async def set_frequency_cap(caller: Door) -> CapView:
    """Limit how much mail that is not transactional one address gets, across automations."""
    return await caller.write(frequency.save, await caller.json())


@router.delete("/frequency-cap", _MANAGE)
async def remove_frequency_cap(caller: Door) -> CapView:
    """Lift the frequency cap."""
    return await caller.write(frequency.remove)
