"""Why an automation with a `send_email` step cannot be on."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.core.access import Actor
from ensue.core.errors import Refused
from ensue.engine.context import Readiness
from ensue.features.audience import topics
from ensue.features.messaging import composing, tracking
from ensue.features.messaging.deliverability import domains
from ensue.features.messaging.email import is_connected
from ensue.features.messaging.templates import UNSUBSCRIBE_TAGS
from ensue.language.errors import ExpressionError
from ensue.language.templates import MergeText
from ensue.outbound.mailboxes import parse_mailbox

NEEDS_URL = (
    "this mail has links to Ensue (to unsubscribe, to answer, or for tracking), which its reader could not open. "
    "Set ENSUE_URL to this server's public address"
)


def ready(step: Readiness) -> Iterator[str]:
    """What is computed in a run is checked when the mail is sent."""
    tx, actor = step.tx, Actor(step.workspace_id, "readiness")
    known = {name: value for name, value in step.constants.items() if value is not None}
    computed = step.varying
    try:
        if "topic_id" in known:
            topics.find(tx, actor, known["topic_id"])
    except Refused as refusal:
        yield str(refusal)
    try:
        if "template_id" not in computed:
            known = composing.with_template(tx, actor, known, computed)[0]
    except (Refused, Fault) as refusal:
        yield str(refusal)
    has_server = is_connected(tx, step.services, step.workspace_id)
    if not (has_server or "connection" in known or "connection" in computed):
        return
    sender = None if "{{{" in known.get("from", "{{{") else parse_mailbox(known["from"]).address
    if sender and (problem := domains.sender_problem(tx, step.services, step.workspace_id, sender)):
        yield problem
    if step.services.settings.url is None and _has_links(step, known, sender):
        yield NEEDS_URL


def _has_links(step: Readiness, known: Mapping[str, Any], sender: str | None) -> bool:
    is_transactional = known.get("transactional", "accountId" in known or "accountId" in step.varying)
    if not is_transactional and "transactional" not in step.varying:
        return True
    has_html = any(name in known or name in step.varying for name in ("html", "body"))
    if has_html and any(tracking.wanted(step.tx, step.workspace_id, sender, known.get("track"), transactional=True)):
        return True
    if any(found.path[0] == "links" for template in step.varying.values() for found in template.references):
        return True
    texts = list(known.values())
    for template in step.varying.values():
        with suppress(ExpressionError):  # its tags cannot be seen without a run's data
            texts.append(template.render({}, 0))
    return any(tag in UNSUBSCRIBE_TAGS for text in texts if isinstance(text, MergeText) for tag in text.tags)
