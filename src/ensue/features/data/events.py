"""`send_event`."""

from typing import Any

from ensue.core.events import check_size, parse_event
from ensue.engine.context import Context


def send_event(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    check_size(inputs)
    event = parse_event(inputs, context.workspace_id, context.services.catalog)
    if event.account_id in (None, context.run.account_id) and not event.email:
        event.contact_id, event.account_id = context.run.contact_id, context.run.account_id
    context.emit(event)
    return {"id": event.id}
