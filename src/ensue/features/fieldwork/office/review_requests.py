"""`request_review`."""

import html
from collections.abc import Iterator

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import connections, ledger, links
from ensue.core.happenings import Fields, present
from ensue.engine.context import Context, Readiness
from ensue.features.fieldwork.office import mailing, origin
from ensue.features.fieldwork.texting import numbers, sms
from ensue.features.messaging import email
from ensue.language.durations import parse_duration
from ensue.language.instants import format_instant

PAGE = "/review/"
KIND = "review_request"
_NEEDS_URL = "the customer could not open the review link. Set ENSUE_URL to this server's public address"


def prepare(context: Context, inputs: Fields) -> Effect:
    """The link holds only the request's id, so that it fits a text."""
    services, request_id = context.services, origin.record_id(context, "rev")
    link = links.url(services.settings, PAGE + links.sign(services.keyring, PAGE, context.workspace_id, request_id))
    if (inputs.get("channel") or _usual_channel(context)) == "sms":
        effect = sms.prepare(context, present(inputs, "window") | {"body": f"{inputs['body']} {link}"})
        effect.goes_as = "send_sms"
        if effect.connection and services.settings.url is None:
            raise Fault(_NEEDS_URL)
    else:
        mail = {"body": html.escape(inputs["body"]), "cta": {"label": "Leave a review", "url": link}}
        effect = mailing.prepare(context, present(inputs, "from", "subject", "window") | mail)
        effect.goes_as = "send_email"
    expiry = parse_duration(inputs["valid_for"]).after(context.tx.now, context.state.history.zone())
    request = {"id": request_id, "url": inputs.get("url"), "expiresAt": format_instant(expiry)}
    ledger.put_many(context.tx, context.actor, KIND, [request | origin.fields(context)])
    return effect


def ready(step: Readiness) -> Iterator[str]:
    tx, workspace_id, channel = step.tx, step.workspace_id, step.constants.get("channel")
    may_mail = channel != "sms" and email.is_connected(tx, step.services, workspace_id)
    may_text = channel != "email" and connections.of_kinds(tx, workspace_id, (numbers.KIND,))
    if may_mail:
        yield from mailing.ready(step)
    if (may_mail or may_text) and step.services.settings.url is None:
        yield _NEEDS_URL


def _usual_channel(context: Context) -> str:
    test = context.state.run.test
    if test and test.contact:
        return "sms" if test.contact.get("phone") else "email"
    if (contact := origin.customer(context)) is None:
        raise Fault("there is nobody to ask: the run is about no contact")
    return "sms" if contact.phone else "email"
