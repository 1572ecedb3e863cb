"""Our own opportunity records: finding one from what a step names, and finding its quotes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import connections, ledger
from ensue.core.errors import Invalid
from ensue.core.happenings import Fields, Happening, Surroundings
from ensue.core.identifiers import identifier
from ensue.core.tables import Connection, Record
from ensue.engine.context import Context
from ensue.features.crm.clients import VENDORS
from ensue.features.crm.tables import OpportunityLink, QuoteLink
from ensue.store.transaction import Transaction

STANDING = ("draft", "sent", "signed")  # of a quote


@dataclass(frozen=True, slots=True)
class Located:
    """Any part may be missing: a quote need have no opportunity, and an opportunity need be in no CRM."""

    opportunity: Fields | None
    connection: Connection | None
    record_id: str | None  # in that connection's CRM
    quote: Fields | None = None

    @property
    def id(self) -> str | None:
        return (self.opportunity or {}).get("id")


def exactly_one(inputs: Mapping[str, Any], *names: str) -> tuple[str, str]:
    given = [name for name in names if inputs.get(name) is not None]
    if len(given) != 1:
        raise Fault(f"give exactly one of {', '.join(map(repr, names))}; {len(given)} have a value")
    return given[0], identifier(inputs[given[0]], given[0])


def locate(context: Context, inputs: Mapping[str, Any]) -> Located:
    name, value = exactly_one(inputs, "recordID", "quoteId")
    return of_quote(context, value) if name == "quoteId" else of_record(context, value, inputs.get("integrationID"))


def of_quote(context: Context, quote_id: str, integration: str | None = None) -> Located:
    quote = ledger.find(context.tx, context.workspace_id, "quote", quote_id)
    return of_id(context, quote["opportunityId"], integration, quote)


def of_id(
    context: Context, opportunity_id: str | None, integration: str | None = None, quote: Fields | None = None
) -> Located:
    if opportunity_id is None:
        return Located(None, chosen_crm(context, integration), None, quote)
    opportunity = ledger.get(context.tx, context.workspace_id, "opportunity", opportunity_id) or {"id": opportunity_id}
    connection = chosen_crm(context, opportunity.get("integrationID") or integration)
    record_id = opportunity.get("externalId")
    if connection and record_id:
        record_id = VENDORS[connection.kind].full_id(record_id)
    return Located(opportunity, connection, record_id, quote)


def of_record(context: Context, record_id: str, integration: str | None) -> Located:
    """`record_id` is the CRM's id, or that of an opportunity which the business keeps itself."""
    tx, workspace_id, connection = context.tx, context.workspace_id, chosen_crm(context, integration)
    name = connection.name if connection else integration
    own = ledger.get(tx, workspace_id, "opportunity", record_id)
    is_theirs = bool(name and linked_ids(tx, workspace_id, name, [record_id]))
    if own and not is_theirs and (integration is None or own["integrationID"] in (None, integration)):
        return of_id(context, record_id, integration)
    if connection:
        record_id = VENDORS[connection.kind].full_id(record_id)
    linked = linked_ids(tx, workspace_id, name, [record_id]).get(record_id) if name else None
    return Located(ledger.find(tx, workspace_id, "opportunity", linked) if linked else None, connection, record_id)


def chosen_crm(context: Context, name: str | None) -> Connection | None:
    """The one named, else the one whose change started the run, else the oldest."""
    connected = {row.name: row for row in connections.of_kinds(context.tx, context.workspace_id, VENDORS)}
    if name is None:
        return connected.get(str(context.payload.get("integrationID"))) or next(iter(connected.values()), None)
    if connected and name not in connected:
        raise Fault(f"there is no CRM connection '{name}'; the connected ones are {', '.join(connected)}")
    return connected.get(name)


def effect(connection: Connection, **request: Any) -> Effect:
    given = {name: value for name, value in request.items() if value is not None}
    return Effect({"integrationID": connection.name, **given}, connections.target(connection), connection.name)


def linked_ids(tx: Transaction, workspace_id: int, connection: str, record_ids: Collection[str]) -> dict[str, str]:
    links = tx.fetch(OpportunityLink, [(workspace_id, connection, record_id) for record_id in record_ids])
    return {link.record_id: link.opportunity_id for link in links}


def mirror_of(tx: Transaction, connection: Connection, record_id: str) -> Fields:
    """Our own record of an opportunity that has been read from its CRM."""
    own = ids_for(tx, connection.workspace_id, connection.name, [record_id])[record_id]
    return ledger.find(tx, connection.workspace_id, "opportunity", own)


def ids_for(tx: Transaction, workspace_id: int, connection: str, record_ids: Collection[str]) -> dict[str, str]:
    """Our id for each of the CRM's. A new one is the CRM's own, unless another CRM's record has that."""
    linked = linked_ids(tx, workspace_id, connection, record_ids)
    alike = tx.fetch(Record, [(workspace_id, "opportunity", each) for each in record_ids if each not in linked])
    taken = {each["id"] for each in ledger.views(tx, workspace_id, alike) if each["externalId"]}
    return {each: f"{connection}:{each}" if each in taken else each for each in record_ids} | linked


def quotes_of(tx: Transaction, workspace_id: int, opportunity_id: str | None, *, lock: bool = False) -> list[Fields]:
    """In the order in which they were linked."""
    links = tx.fetch(QuoteLink, [(workspace_id, opportunity_id)] if opportunity_id else [])
    order = {link.quote_id: (link.linked_at, link.quote_id) for link in links}
    rows = tx.fetch(Record, [(workspace_id, "quote", quote_id) for quote_id in order], lock="wait" if lock else None)
    return ledger.views(tx, workspace_id, sorted(rows, key=lambda row: order[row.id]))


def index_quote(around: Surroundings, before: Fields | None, after: Fields) -> list[Happening]:
    old, new = (before or {}).get("opportunityId"), after["opportunityId"]
    if old != new:
        workspace_id = around.actor.workspace_id
        around.tx.delete(QuoteLink, [(workspace_id, old, after["id"])] if old else [])
        around.tx.upsert([QuoteLink(workspace_id, new, after["id"], around.now)] if new else [])
    return []


def index_opportunity(around: Surroundings, before: Fields | None, after: Fields) -> list[Happening]:
    tx, workspace_id = around.tx, around.actor.workspace_id
    old, new = ((each.get("integrationID"), each.get("externalId")) for each in (before or {}, after))
    if old == new:
        return []
    tx.delete(OpportunityLink, [(workspace_id, *old, after["id"])] if all(old) else [])
    if after["externalId"]:
        if after["integrationID"] is None:
            raise Invalid(f"The opportunity '{after['id']}' has an 'externalId', so it needs an 'integrationID'.")
        connection, record_id = identifier(after["integrationID"], "integrationID"), after["externalId"]
        if other := linked_ids(tx, workspace_id, connection, [record_id]).get(record_id):
            raise Invalid(f"'{record_id}' in '{connection}' is already the opportunity '{other}'.")
        tx.insert([OpportunityLink(workspace_id, connection, record_id, after["id"])])
    return []
