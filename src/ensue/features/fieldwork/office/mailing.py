"""The office's emails go as `send_email` does, from the step's sender or else the business's."""

from collections.abc import Iterator
from dataclasses import replace

from ensue.catalog.outcomes import Effect, Fault
from ensue.core.happenings import Fields
from ensue.engine.context import Context, Readiness
from ensue.features.billing import settings
from ensue.features.messaging import email, readiness

_STAND_IN_SENDER = "Office <office@example.com>"
_NEEDS_SENDER = "the mail has no sender. Give the step a 'from', or set one with: ensue billing set --sender"


def prepare(context: Context, mail: Fields) -> Effect:
    sender = mail.get("from") or settings.of(context.tx, context.workspace_id).sender
    if sender is None and email.is_connected(context.tx, context.services, context.workspace_id):
        raise Fault(_NEEDS_SENDER)
    return email.prepare(context, mail | {"from": sender or _STAND_IN_SENDER})


def ready(step: Readiness) -> Iterator[str]:
    if "from" in step.varying or not email.is_connected(step.tx, step.services, step.workspace_id):
        return
    if sender := step.constants.get("from") or settings.of(step.tx, step.workspace_id).sender:
        mail = {"from": sender, "subject": "-", "text": "-", "transactional": True}
        yield from readiness.ready(replace(step, constants=mail, varying={}))
    else:
        yield _NEEDS_SENDER
