"""`create_crm_record`: one opportunity for a quote, or one company for an account, however often it is tried."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from ensue.catalog.outcomes import Effect, Fault
from ensue.connectors.crm import ObjectType
from ensue.core import ledger, records
from ensue.core.happenings import Fields
from ensue.core.identifiers import identifier
from ensue.core.tables import Record
from ensue.engine.context import Call, Context
from ensue.features.crm import companies, opportunities, snapshots, updating
from ensue.features.crm.tables import Creation
from ensue.features.crm.values import stage_named
from ensue.features.crm.visits import Visit
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.transaction import Transaction

_CLOSES_IN_MS = 30 * 86_400_000
_RIVAL_PATIENCE_MS = 120_000


def prepare(context: Context, inputs: Mapping[str, Any]) -> Effect | Fields:
    if inputs["objectType"] in ("company", "account"):
        return _prepare_company(context, inputs)
    quote_id, own_id, integration = inputs.get("quoteId"), inputs.get("opportunityId"), inputs.get("integrationID")
    if quote_id is not None and own_id is not None:
        raise Fault("give only one of 'quoteId' and 'opportunityId'")
    if own_id is not None:
        ledger.find(context.tx, context.workspace_id, "opportunity", own_id)
    if quote_id is None:
        found = opportunities.of_id(context, own_id, integration)
    else:
        found = opportunities.of_quote(context, quote_id, integration)
    if found.connection is None:
        return _outputs(None, found.id, reason="no_crm_integration")
    if found.record_id and not inputs.get("updateExisting"):
        return _outputs(found.record_id, found.id, reason="already_created")
    request = updating.wanted(found, inputs) | {"objectType": "opportunity", "opportunityId": found.id}
    if found.record_id:
        return opportunities.effect(found.connection, recordID=found.record_id, **request)
    own, quote = found.opportunity or {}, found.quote or {}
    account_id, kind = _account_id(context, inputs, quote or own), quote.get("kind") or own.get("kind")
    title = " ".join(filter(None, (_account_name(context, account_id) or account_id, kind if kind != "new" else None)))
    if not (name := request["name"] or own.get("name") or title):
        raise Fault("an opportunity needs a 'name', or a 'quoteId', 'opportunityId' or 'accountId' to take one from")
    closes = request["closeDate"] or own.get("closeDate") or format_instant(context.tx.now + _CLOSES_IN_MS)
    request |= {
        "name": name,
        "closeDate": closes[:10],
        "stage": inputs.get("stage"),
        "pipeline": inputs.get("pipeline"),
    }
    request |= {"quoteId": quote_id, "accountId": account_id, "kind": kind}
    return opportunities.effect(found.connection, subscriptionId=quote.get("baseSubscriptionId"), **request)


def _prepare_company(context: Context, inputs: Mapping[str, Any]) -> Effect | Fields:
    tx, quote_id = context.tx, inputs.get("quoteId")
    account_id = _account_id(
        context, inputs, ledger.find(tx, context.workspace_id, "quote", quote_id) if quote_id else {}
    )
    if account_id is None:
        raise Fault("a company needs an 'accountId' or a 'quoteId', unless the run is about an account")
    if (connection := opportunities.chosen_crm(context, inputs.get("integrationID"))) is None:
        return _outputs(None, None, reason="no_crm_integration")
    if (linked := companies.company_of(tx, connection, account_id)) and not inputs.get("updateExisting"):
        return _outputs(linked, None, reason="already_created")
    request = {"objectType": "company", "accountId": account_id, "updateExisting": inputs.get("updateExisting")}
    request |= {"name": inputs.get("name") or _account_name(context, account_id), "fields": inputs.get("fields")}
    request |= {"domain": companies.own_domain(tx, context.workspace_id, account_id)}
    return opportunities.effect(
        connection, likelyDomain=companies.domain_of(tx, context.workspace_id, account_id), **request
    )


async def send(call: Call) -> Fields:
    visit, request = Visit.of(call), call.effect.request
    if request["objectType"] == "company":
        return await _send_company(visit, call)
    if record_id := request.get("recordID"):
        is_updated = await updating.update(visit, call, record_id)
        return _outputs(record_id, request["opportunityId"], is_updated, None if is_updated else "already_created")
    words, stage = visit.crm.words, stage_named(await visit.stages(), request.get("stage"), request.get("pipeline"))
    values = updating.in_their_words(visit, request, {}) | {words.stage: stage.id}
    values |= {words.pipeline: stage.pipeline} if words.pipeline else {}
    company_id = (await visit.company_for(request["accountId"]))[0] if "accountId" in request else None
    links: Fields = {name: request[name] for name in ("accountId", "kind", "subscriptionId") if name in request}
    links |= {"id": request["opportunityId"]} if "opportunityId" in request else {}
    source = request.get("opportunityId") or (f"quote {request['quoteId']}" if "quoteId" in request else call.key)
    made = await _create_once(visit, call, "opportunity", source, values, links, company_id)
    record_id = str(made.record_id)
    with suppress(Fault):  # the next poll makes up for it
        await visit.look(record_id)
    linked = await visit.read(lambda tx: opportunities.linked_ids(tx, visit.workspace_id, made.connection, [record_id]))
    return _outputs(record_id, linked.get(record_id), reason=None if made.step == call.key else "already_created")


async def _send_company(visit: Visit, call: Call) -> Fields:
    request, words = call.effect.request, visit.crm.words
    account_id = request["accountId"]
    names = {"name": words.company_name, "domain": words.domain}
    known = {theirs: request[ours] for ours, theirs in names.items() if ours in request} | request.get("fields", {})
    earlier = await visit.read(lambda tx: tx.get(Creation, *_key(visit, "company", account_id)))
    if earlier is None or earlier.step != call.key or earlier.tried_at is None:
        linked, is_ambiguous = await visit.company_for(account_id)
        if is_ambiguous:
            raise Fault(
                f"several accounts or companies have the domain {request.get('likelyDomain')}; link the right two"
            )
        if linked and request.get("updateExisting") and known:
            await visit.crm.update("company", linked, known)
            return _outputs(linked, None, is_updated=True)
        if linked:
            return _outputs(linked, None, reason="already_created")
    # These will do for a new company, but must not overwrite what the CRM knows of one.
    guessed = {words.company_name: account_id}
    guessed |= {words.domain: request["likelyDomain"]} if "likelyDomain" in request else {}
    made = await _create_once(visit, call, "company", account_id, guessed | known, {}, None)
    return _outputs(made.record_id, None, reason=None if made.step == call.key else "already_created")


async def _create_once(
    visit: Visit, call: Call, kind: ObjectType, source: str, values: Fields, links: Fields, company_id: str | None
) -> Creation:
    key, now = _key(visit, kind, source), visit.services.clock.now()
    finish = partial(_finish, visit, key, source if kind == "company" else None)
    earlier = await visit.read(lambda tx: tx.get(Creation, *key))
    if earlier and earlier.record_id:
        if await visit.read(partial(_is_still_linked, visit, kind, earlier.record_id)):
            return earlier
    elif earlier and earlier.tried_at is not None:
        if found := await visit.crm.find_created(kind, loads_stored(earlier.written), earlier.key, earlier.tried_at):
            return await visit.write(partial(finish, found))
        if earlier.step != call.key and now < earlier.tried_at + _RIVAL_PATIENCE_MS:
            raise Fault("another step is creating the same record", "passing")
    attempt = Creation(*key, call.key, now, dumps(values), dumps(links), call.effect.request.get("quoteId"))
    if not await visit.write(partial(_replace, visit, earlier, attempt)):
        raise Fault("another step is creating the same record", "passing")
    try:
        record_id = await visit.crm.create(kind, values, attempt.key, company_id)
    except Fault as fault:
        if updating.is_refusal(fault):
            await visit.write(partial(_replace, visit, attempt, replace(attempt, tried_at=None)))
        raise
    call.response = {"id": record_id, "written": values}
    return await visit.write(partial(finish, record_id))


def _key(visit: Visit, kind: ObjectType, source: str) -> tuple[int, str, str]:
    digest = visit.services.keyring.digest("crm", dumps([visit.workspace_id, kind, source]))
    return visit.workspace_id, visit.connection.name, digest


def _replace(visit: Visit, expected: Creation | None, new: Creation, tx: Transaction) -> bool:
    snapshots.locked_poll(tx, visit.connection)
    if is_as_expected := tx.get(Creation, new.workspace_id, new.connection, new.key) == expected:
        tx.upsert([new])
    return is_as_expected


def _finish(
    visit: Visit, key: tuple[int, str, str], account_id: str | None, record_id: str, tx: Transaction
) -> Creation:
    snapshots.locked_poll(tx, visit.connection)
    if (creation := tx.get(Creation, *key)) is None:
        raise Fault(f"the record {record_id} was created, but its connection was removed meanwhile")
    if account_id:
        companies.link(tx, visit.connection, account_id, record_id)
        creation.record_id = record_id
        tx.upsert([creation])
    elif creation.record_id is None:  # a poll may have come upon it first
        snapshots.finish_creation(tx, visit.connection, creation, record_id)
    return creation


def _is_still_linked(visit: Visit, kind: ObjectType, record_id: str, tx: Transaction) -> bool:
    if kind == "company":
        return bool(companies.accounts_of(tx, visit.connection, [record_id]))
    return bool(opportunities.linked_ids(tx, visit.workspace_id, visit.connection.name, [record_id]))


def _account_id(context: Context, inputs: Mapping[str, Any], source: Fields) -> str | None:
    named = inputs.get("accountId") or source.get("accountId") or context.run.account_id
    return None if named is None else identifier(named, "accountId")


def _account_name(context: Context, account_id: str | None) -> str | None:
    account = context.tx.get(Record, context.workspace_id, "account", account_id) if account_id else None
    return records.fields_of(account).get("name") if account else None


def _outputs(record_id: str | None, own_id: str | None, is_updated: bool = False, reason: str | None = None) -> Fields:
    flags = {"created": not reason and not is_updated, "updated": is_updated, "skipped": bool(reason)}
    return {**flags, "externalId": record_id, "opportunityId": own_id, "reason": reason}
