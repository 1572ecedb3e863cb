"""`get_crm_opportunity`."""

from collections.abc import Mapping
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.core.happenings import Fields
from ensue.engine.context import Call, Context
from ensue.features.crm import opportunities
from ensue.features.crm.visits import Visit
from ensue.store.transaction import Transaction

_COPIED = ("externalId", "name", "stage", "stageId", "amount", "currency", "closeDate", "ownerName", "url")


def prepare(context: Context, inputs: Mapping[str, Any]) -> Effect | Fields:
    found, quote_id = opportunities.locate(context, inputs), inputs.get("quoteId")
    if found.connection and found.record_id:
        request = {"recordID": found.record_id, "quoteId": quote_id, "fields": inputs.get("fields")}
        return opportunities.effect(found.connection, **request)
    if found.opportunity is None and found.quote is None:
        raise Fault(f"there is no opportunity '{found.record_id}', and no CRM is connected to ask")
    known = {"accountId": found.quote["accountId"]} if found.quote else {}
    stored = {name: value for name, value in (found.opportunity or {}).items() if value is not None}
    return _outputs(context.tx, context.workspace_id, known | stored, quote_id)


async def send(call: Call) -> Fields:
    visit, request = Visit.of(call), call.effect.request
    more = request.get("fields", ())
    record = await visit.look(request["recordID"], more)
    owner = record.fields[visit.crm.words.owner]
    owner_name = await visit.crm.owner_name(str(owner)) if owner else None

    def read(tx: Transaction) -> Fields:
        ours = opportunities.mirror_of(tx, visit.connection, record.id)
        return _outputs(tx, visit.workspace_id, ours, request.get("quoteId"))

    return await visit.read(read) | {"ownerName": owner_name, "fields": {name: record.fields[name] for name in more}}


def _outputs(tx: Transaction, workspace_id: int, opportunity: Fields, quote_id: str | None) -> Fields:
    quotes = opportunities.quotes_of(tx, workspace_id, opportunity.get("id"))
    standing = [quote for quote in quotes if quote["status"] in opportunities.STANDING] or quotes
    return {
        "opportunityId": opportunity.get("id"),
        **{name: opportunity.get(name) for name in (*_COPIED, "accountId", "externalAccountId")},
        "quoteId": quote_id or (standing[-1]["id"] if standing else None),
        "linkedQuoteIds": [quote["id"] for quote in quotes],
        "fields": {},
    }
