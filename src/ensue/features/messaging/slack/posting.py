"""`send_slack_message`, and the check of a Slack connection."""

from collections.abc import Mapping
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.connectors.slack import Slack
from ensue.core import connections
from ensue.core.tables import Connection
from ensue.engine.context import Call, Context
from ensue.engine.engine import Engine
from ensue.engine.services import Services


def prepare(context: Context, inputs: Mapping[str, Any]) -> Effect:
    connection = connections.find(context.tx, context.workspace_id, inputs["integrationId"])
    if connection.kind != "slack":
        raise Fault(f"the connection '{connection.name}' is not of the kind 'slack'")
    for name in ("channelId", "messageBody"):
        if not inputs[name].strip():
            raise Fault(f"'{name}' is empty")
    message = {"channel": inputs["channelId"].strip(), "text": inputs["messageBody"]}
    if thread := inputs.get("threadTs"):
        message["thread_ts"] = thread
    return Effect(message, connections.target(connection), connection.name)


async def send(call: Call) -> dict[str, Any]:
    if call.connection is None or call.connection.kind != "slack":  # another service's token must not go to Slack
        raise Fault(f"the connection '{call.effect.connection}' is no longer of the kind 'slack'")
    message = call.request = call.effect.request
    posted = call.response = await _slack(call.services, call.secrets).post(message)
    return {"channelId": posted["channel"] or message["channel"], "ts": posted["ts"]}


async def check(engine: Engine, connection: Connection, settings: Mapping[str, Any]) -> str:
    return await _slack(engine.services, settings).identify()


def _slack(services: Services, settings: Mapping[str, Any]) -> Slack:
    return Slack(services.transports.http, settings, services.clock.now())
