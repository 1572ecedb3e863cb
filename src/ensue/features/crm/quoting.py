"""`create_quote_from_opportunity`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.connectors.crm import bare_domain
from ensue.core import ledger, subjects
from ensue.core.access import Actor
from ensue.core.happenings import Fields
from ensue.core.identifiers import identifier
from ensue.engine.context import Call, Context
from ensue.features.billing import quotes
from ensue.features.crm import companies, opportunities, snapshots
from ensue.features.crm.clients import VENDORS
from ensue.features.crm.tables import QuoteLink
from ensue.features.crm.visits import Visit
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

_OPTIONS = ("kind", "accountId", "createAccount", "subscriptionId", "terms", "months", "validFor")


def prepare(context: Context, inputs: Mapping[str, Any]) -> Effect | Fields:
    if (connection := opportunities.chosen_crm(context, inputs["integrationID"])) is None:
        return _outputs({}, "no_crm_integration")
    record_id = VENDORS[connection.kind].full_id(identifier(inputs["recordID"], "recordID"))
    effect = opportunities.effect(connection, recordID=record_id, **{name: inputs.get(name) for name in _OPTIONS})
    effect.about = {"run_id": context.run.id, "depth": context.actor.depth}
    return effect


async def send(call: Call) -> Fields:
    visit, request, about = Visit.of(call), call.effect.request, call.effect.about
    actor = Actor(visit.workspace_id, about["run_id"], depth=about["depth"])
    record = await visit.look(request["recordID"])
    ours = await visit.read(lambda tx: opportunities.mirror_of(tx, visit.connection, record.id))
    account_id = request.get("accountId") or ours["accountId"]
    if not account_id and request.get("createAccount") and record.company_id:
        account_id = await _new_account(visit, actor, record.company_id)
    if not account_id:
        raise Fault(
            f"the opportunity '{record.id}' has no company that is linked to an account. Link one, or give 'accountId'"
            + ("" if request.get("createAccount") else " or 'createAccount'")
        )
    return await visit.write(partial(_create, visit, call, actor, record.id, account_id))


def _create(visit: Visit, call: Call, actor: Actor, record_id: str, account_id: str, tx: Transaction) -> Fields:
    snapshots.locked_poll(tx, visit.connection)  # so that two runs do not both find it without a quote
    request, ours = call.effect.request, opportunities.mirror_of(tx, visit.connection, record_id)
    for link in tx.fetch(QuoteLink, [(actor.workspace_id, ours["id"])]):
        if link.step == call.key:
            return _outputs(ledger.find(tx, actor.workspace_id, "quote", link.quote_id), None)
    for quote in opportunities.quotes_of(tx, actor.workspace_id, ours["id"]):
        if quote["status"] in opportunities.STANDING:
            return _outputs(quote, "already_created")
    order = quotes.QuoteOrder(
        request.get("kind") or ours["kind"] or "new",
        account_id,
        request.get("subscriptionId") or ours["subscriptionId"],
        ours["id"],
        name=ours["name"],
        terms=request.get("terms"),
        amount=ours["amount"],
        currency=ours["currency"],
        months=request["months"],
        valid_for=request["validFor"],
    )
    made = quotes.create(tx, actor, order)
    if made["created"]:
        tx.upsert([QuoteLink(actor.workspace_id, ours["id"], made["quoteId"], tx.now, call.key)])
        ledger.put(tx, actor, "opportunity", ours["id"], {"accountId": account_id, "kind": order.kind})
    return made | {"opportunityId": ours["id"], "accountId": account_id}


async def _new_account(visit: Visit, actor: Actor, company_id: str) -> str:
    words = visit.crm.words
    if (company := await visit.crm.get("company", company_id, [words.company_name, words.domain])) is None:
        raise Fault(f"{visit.crm.title} has no company '{company_id}', or does not share it")
    domain = bare_domain(company.fields[words.domain])
    if domain and (await visit.read(lambda tx: companies.accounts_at(tx, actor.workspace_id, [domain])))[domain]:
        raise Fault(f"an account has the domain {domain} already, and so do others; link the company '{company_id}'")

    def create(tx: Transaction) -> str:
        snapshots.locked_poll(tx, visit.connection)
        if linked := companies.accounts_of(tx, visit.connection, [company_id]):
            return linked[company_id]
        fields = {"name": company.fields[words.company_name], "domain": domain}
        account = subjects.upsert_account(tx, actor, new_id("acc"), fields)
        companies.link(tx, visit.connection, account.id, company_id)
        return account.id

    return await visit.write(create)


def _outputs(quote: Fields, reason: str | None) -> Fields:
    links = {name: quote.get(name) for name in ("subscriptionId", "opportunityId", "accountId")}
    return {"created": reason is None, "quoteId": quote.get("id"), **links, "reason": reason}
