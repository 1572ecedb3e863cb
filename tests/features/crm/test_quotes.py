"""Quotes made from opportunities, and what follows a lost one."""

from ensue.catalog.outcomes import Fault
from ensue.features.crm import quoting
from tests.features.crm.support import each_vendor, only_hubspot, only_salesforce

ACTIVE = {"accountId": "acme", "status": "active", "contractEndDate": "2027-12-31"}


async def quote_from(crm, deal, **config):
    return await crm.do("create_quote_from_opportunity", recordID=deal, integrationID="crm", **config)


@each_vendor
async def test_an_opportunity_has_one_standing_quote(world, crm):
    deal = crm.deal(crm.company("acme.com"), amount=900)
    await crm.connect(currency="USD")
    assert "'createAccount'" in (await quote_from(crm, deal))["message"]
    made = await quote_from(crm, deal, createAccount=True)
    stored = await crm.get("quote", made["quoteId"])
    assert [stored[name] for name in ("kind", "amount", "currency", "opportunityId")] == ["new", 900, "USD", deal]
    assert (await world.api("GET", f"/accounts/{made['accountId']}"))["domain"] == "acme.com"
    assert await quote_from(crm, deal) == made | {"created": False, "reason": "already_created"}
    await crm.do("void_open_quotes_for_opportunity", recordID=deal)
    assert (await quote_from(crm, deal))["created"]


@only_hubspot
async def test_an_attempt_that_was_cut_short_still_reports_its_quote_as_created(world, crm, monkeypatch):
    deal, write, cuts = crm.deal(), quoting.Visit.write, [Fault("cut short", "unknown")]

    async def cut_short_once(visit, function):
        answer = await write(visit, function)
        if isinstance(answer, dict) and cuts:
            raise cuts.pop()
        return answer

    await crm.connect()
    monkeypatch.setattr(quoting.Visit, "write", cut_short_once)
    name = await crm.start("create_quote_from_opportunity", recordID=deal, integrationID="crm", accountId="acme")
    await world.advance("5 seconds")
    assert ((await crm.result(name))["created"], len(await world.listed("/records/quote")), cuts) == (True, 1, [])


@each_vendor
async def test_a_renewal_is_quoted_then_lost(crm):
    deal = crm.deal(type="Renewal")
    await crm.connect()
    assert (await quote_from(crm, deal, accountId="acme"))["reason"] == "no_active_subscription"
    await crm.put("subscription", "s1", **ACTIVE)
    made = await quote_from(crm, deal, accountId="acme")
    await crm.put("subscription", "s2", **ACTIVE)
    voided = await crm.do("void_open_quotes_for_opportunity", quoteId=made["quoteId"])
    assert (voided["quotesVoided"], voided["reason"]) == ([made["quoteId"]], None)
    outputs = await crm.do("cancel_renewal_for_lost_opportunity", recordID=deal)
    subscription = await crm.get("subscription", "s1")
    assert (outputs["scheduled"], outputs["subscriptionId"], subscription["status"]) == (True, "s1", "active")
    assert outputs["effectiveDate"] == subscription["cancelAt"] == "2027-12-31T00:00:00Z"


@only_salesforce
async def test_each_quote_that_is_not_voided_has_its_reason(crm):
    await crm.put("subscription", "s1", **ACTIVE)
    await crm.put("quote", "alone", accountId="acme", status="draft")
    assert (await crm.do("void_open_quotes_for_opportunity", quoteId="alone"))["reason"] == "no_linked_opportunity"
    await crm.put("opportunity", "own")
    await crm.put("quote", "active", accountId="acme", status="signed", subscriptionId="s1", opportunityId="own")
    for status in ("expired", "rejected", "signed", "sent", "void"):
        await crm.put("quote", status, accountId="acme", status=status, opportunityId="own")
    outputs = await crm.do("void_open_quotes_for_opportunity", recordID="own")
    assert outputs["quotesVoided"] == ["sent"]
    assert {each["quoteId"]: each["reason"] for each in outputs["quotesSkipped"]} == {
        "active": "subscription_active",
        **{status: f"already_{status}" for status in ("expired", "rejected", "signed", "void")},
    }
    assert (await crm.do("void_open_quotes_for_opportunity", recordID="own"))["reason"] == "already_void"


@only_hubspot
async def test_the_reasons_for_not_cancelling(crm):
    async def reason():
        outputs = await crm.do("cancel_renewal_for_lost_opportunity", recordID="own")
        assert not outputs["scheduled"]
        return outputs["reason"]

    assert await reason() == "no_linked_opportunity"
    await crm.put("opportunity", "own", accountId="acme")
    assert await reason() == "not_a_renewal_opportunity"
    await crm.put("opportunity", "own", kind="renewal")
    assert await reason() == "no_active_subscription"
    await crm.put("subscription", "s1", **ACTIVE, renewedById="s2")
    await crm.put("subscription", "s2", **ACTIVE)
    assert await reason() == "ambiguous_subscription"
    await crm.put("opportunity", "own", subscriptionId="s1")
    assert await reason() == "already_renewed"
    await crm.put("subscription", "s1", renewedById=None, cancelAt="2027-12-31")
    assert await reason() == "cancellation_already_scheduled"
    await crm.put("subscription", "s1", status="canceled")
    assert await reason() == "already_cancelled"
    last_year = {"kind": "renewal", "baseSubscriptionId": "s2", "termEnd": "2026-12-31"}
    await crm.put("quote", "old", accountId="acme", status="expired", opportunityId="own", **last_year)
    assert await reason() == "already_renewed"
