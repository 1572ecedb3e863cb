"""Which billing connection a record lives in, and what turning on needs of one."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ensue.catalog.declarations import resolve
from ensue.catalog.outcomes import Effect, Fault
from ensue.core import connections
from ensue.core.access import Actor
from ensue.core.tables import Connection
from ensue.engine.context import Call, Context, Readiness
from ensue.features.billing import storing
from ensue.features.billing.providers.contract import Provider, Records
from ensue.features.messaging.email import is_connected
from ensue.store.transaction import Transaction

LIVE = ("stripe", "billing_http")
SANDBOX = "test_billing"
NO_CONNECTION = "there is no billing connection. Add one of the kind stripe or billing_http, or test_billing to try it"
_PROVIDERS = {"stripe": "stripe", "billing_http": "billing_http", SANDBOX: "sandbox"}


def connection_of(tx: Transaction, workspace_id: int, record: Mapping[str, Any] | None) -> Connection | None:
    """The one that the record names, else the oldest live one, else a test one."""
    found = connections.of_kinds(tx, workspace_id, _PROVIDERS)
    if record and (name := record.get("connection")):
        if not (found := [row for row in found if row.name == name]):
            raise Fault(f"'{record['id']}' is in the billing connection '{name}', and there is none of that name")
    elif record and record.get("quoteId"):
        return None  # a quote of Ensue's made it, so no other system has it
    return min(found, key=lambda row: row.kind == SANDBOX, default=None)


def provider(connection: Connection | None) -> Provider:
    """With no connection there are only Ensue's own records, which is all that a test connection has."""
    module: Provider = resolve(
        f"ensue.features.billing.providers.{_PROVIDERS[connection.kind if connection else SANDBOX]}"
    )
    return module


def effect(context: Context, connection: Connection | None, request: dict[str, Any], **about: Any) -> Effect:
    about |= {"run_id": context.run.id, "depth": context.actor.depth}
    if connection is None:
        return Effect(request, "connection:records", about=about)
    return Effect(request, connections.target(connection), connection.name, about)


def actor_of(call: Call) -> Actor:
    return Actor(call.due.workspace_id, call.effect.about["run_id"], depth=call.effect.about["depth"])


async def keep(call: Call, records: Records) -> None:
    if records:
        await call.write(partial(storing.store, actor=actor_of(call), records=records, as_of=call.started_at))


def ready_to_charge(step: Readiness) -> Iterator[str]:
    if connection_of(step.tx, step.workspace_id, None) is None:
        yield NO_CONNECTION
    yield from ready(step)


def ready(step: Readiness) -> Iterator[str]:
    connection = connection_of(step.tx, step.workspace_id, None)
    if connection is None or connection.kind == SANDBOX:
        return
    if connection.broken:
        yield f"the connection '{connection.name}' is broken: {connection.broken}"
    has_mail = any("mail" in action.tags for action in step.actions)
    if has_mail and not is_connected(step.tx, step.services, step.workspace_id):
        yield (
            f"it would act on the live connection '{connection.name}' while its emails reach only the test inbox. "
            "Add an smtp connection, or set ENSUE_SMTP_URL"
        )
    has_texts = any("sms" in action.tags for action in step.actions)
    if has_texts and not connections.of_kinds(step.tx, step.workspace_id, ("twilio",)):
        yield (
            f"it would act on the live connection '{connection.name}' while its texts reach only the test inbox. "
            "Add a twilio connection"
        )
