"""The URLs to which providers post their reports. Each belongs to one stored connection."""

import logging
from typing import Any

import msgspec
from fastapi import Request, Response
from msgspec import Struct

from ensue.catalog.outcomes import Fault
from ensue.core import connections, links
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.messaging.deliverability import reports, resend_reports, ses_reports
from ensue.features.messaging.deliverability.declarations import RESEND_REPORTS, SES_REPORTS
from ensue.features.messaging.deliverability.reports import Receipt, Report
from ensue.features.messaging.deliverability.sns import Envelope, Sns
from ensue.language.jsoncodec import loads
from ensue.routing.caller import MEGABYTE, RunningEngine, read_body
from ensue.routing.router import json_response, refusal
from ensue.store.transaction import Transaction

log = logging.getLogger(__name__)

PATHS = {SES_REPORTS.name: "/reports/ses/", RESEND_REPORTS.name: "/reports/resend/"}


class ReportUrl(Struct):
    connection: str
    kind: str
    url: str


class ReportUrls(Struct):
    data: list[ReportUrl]


def urls(tx: Transaction, actor: Actor, services: Services) -> ReportUrls:
    found = []
    for row in connections.every(tx, actor.workspace_id):
        if row.kind in PATHS:
            token = connections.token(services.keyring, row)
            found.append(ReportUrl(row.name, row.kind, links.url(services.settings, PATHS[row.kind] + token)))
    return ReportUrls(found)


async def receive_ses_report(request: Request, engine: RunningEngine, token: str) -> Response:
    """Takes a message from the connection's SNS topic, and confirms a subscription to that topic."""
    actor, settings = await _connection(engine, SES_REPORTS.name, token)
    try:
        envelope = msgspec.convert(loads(await read_body(request, "body", MEGABYTE)), Envelope)
    except msgspec.ValidationError as error:
        raise Invalid(f"The body is not an SNS message: {error}. Raw message delivery must be off.") from error
    sns, http = _sns(request), engine.services.transports.http
    try:
        await sns.verify(http, envelope, settings["topic_arn"])
        if envelope.type == "SubscriptionConfirmation":
            await sns.confirm(http, envelope)
    except Fault as fault:
        return _not_now(actor, "SNS could not be asked about this message.", fault.message)
    found = ses_reports.read(envelope.message) if envelope.type == "Notification" else []
    return await _apply(engine, actor, envelope.message_id, found)


async def receive_resend_report(request: Request, engine: RunningEngine, token: str) -> Response:
    """Takes an event that is signed with the connection's secret."""
    actor, settings = await _connection(engine, RESEND_REPORTS.name, token)
    if not settings.get("secret"):
        return _not_now(actor, "The signing secret of this URL has not been set.", "it has no secret")
    body = await read_body(request, "body", MEGABYTE)
    delivery_id = resend_reports.verify(settings["secret"], request.headers, body, engine.services.clock.now())
    return await _apply(engine, actor, delivery_id, resend_reports.read(loads(body)))


async def _connection(engine: Engine, kind: str, token: str) -> tuple[Actor, dict[str, Any]]:
    keyring = engine.services.keyring
    row = await engine.read(lambda tx: connections.by_token(tx, keyring, kind, token))
    return connections.actor_of(row), connections.settings_of(keyring, row)


async def _apply(engine: Engine, actor: Actor, delivery_id: str, found: list[Report]) -> Response:
    if not found:
        return json_response(Receipt())
    return json_response(await engine.write(lambda tx: reports.apply(tx, actor, engine.services, delivery_id, found)))


def _sns(request: Request) -> Sns:
    state = request.app.state
    if not hasattr(state, "sns"):
        state.sns = Sns()
    sns: Sns = state.sns
    return sns


def _not_now(actor: Actor, detail: str, cause: str) -> Response:
    """The fault is not the provider's, so it is asked to try again."""
    log.warning("a report cannot be checked", extra={"connection": actor.name.partition(":")[2], "cause": cause})
    return refusal(503, f"{detail} Send it again later.")
