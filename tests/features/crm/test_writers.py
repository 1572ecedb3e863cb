"""Reading, creating and updating records in a CRM."""

from decimal import Decimal

import pytest

from tests.features.crm.support import each_vendor, only_hubspot, only_salesforce
from tests.support.steps import step, trigger


async def quote(crm, quote_id="q1", **fields):
    await crm.put("quote", quote_id, **{"accountId": "acme", "status": "draft", "amount": "1200.50"} | fields)


@each_vendor
async def test_an_opportunity_is_read_by_its_id_or_its_quote(world, crm):
    await world.api("PUT", "/accounts/acme", {"domain": "acme.com"})
    company = crm.company("acme.com")
    deal = crm.deal(company, amount=Decimal("1234567890123456.78"), owner=crm.owner, next="call")
    await crm.connect(currency="eur")
    await quote(crm, opportunityId=deal)
    await quote(crm, "q2", opportunityId=deal, status="void")
    outputs = await crm.do("get_crm_opportunity", recordID=deal, fields=[crm.words["next"]])
    expected = {"opportunityId": deal, "externalId": deal, "name": "Big deal", "stage": "Contract Sent"}
    expected |= {"amount": Decimal("1234567890123456.78"), "currency": "EUR", "closeDate": "2027-04-01"}
    expected |= {"ownerName": "Olive Owner", "accountId": "acme", "externalAccountId": company, "quoteId": "q1"}
    expected |= {"linkedQuoteIds": ["q1", "q2"], "fields": {crm.words["next"]: "call"}}
    assert {name: outputs[name] for name in expected} == expected
    assert (await crm.do("get_crm_opportunity", quoteId="q2"))["externalId"] == deal
    crm.fake.remove("opportunity", deal)
    assert "has no opportunity" in (await crm.do("get_crm_opportunity", recordID=deal))["message"]


@only_salesforce
async def test_with_no_crm_writers_say_so_and_own_opportunities_are_read(crm):
    await crm.put("opportunity", "own", name="Ours", stage="Open")
    await quote(crm, opportunityId="own")
    for action, config in {
        "create_crm_record": {"objectType": "opportunity", "quoteId": "q1"},
        "update_crm_record": {"quoteId": "q1"},
        "set_opportunity_stage": {"quoteId": "q1", "stage": "Closed Won"},
        "create_quote_from_opportunity": {"recordID": "1", "integrationID": "crm"},
    }.items():
        assert (await crm.do(action, **config))["reason"] == "no_crm_integration"
    assert (await crm.do("get_crm_opportunity", recordID="own"))["name"] == "Ours"


@only_salesforce
async def test_one_of_means_exactly_one(world, crm):
    for config, complaint in (({}, "needs"), ({"recordID": "1", "quoteId": "q"}, "takes only one of")):
        document = {"name": "x", "steps": [trigger(), step("get", "get_crm_opportunity", config)]}
        assert complaint in str(await world.api("POST", "/automations", document, expect=422))
    assert "exactly one" in (await crm.do("get_crm_opportunity", recordID="{{trigger.x ?? nil}}"))["message"]


@each_vendor
async def test_a_quote_gets_one_opportunity_at_its_accounts_company(world, crm):
    await world.api("PUT", "/accounts/acme", {"name": "Acme", "domain": "acme.com"})
    company = crm.company("acme.com")
    await crm.connect()
    await quote(crm, kind="renewal")
    config = {"objectType": "opportunity", "quoteId": "q1", "stage": "Contract Sent"}
    names = [await crm.start("create_crm_record", **config) for _ in range(2)]
    await world.advance("15 minutes")
    results = [await crm.result(name) for name in names]
    [deal] = crm.fake.records["opportunity"]
    assert {(each["created"], each["reason"], each["externalId"]) for each in results} == {
        (True, None, deal),
        (False, "already_created", deal),
    }
    assert (crm.held(deal, "name"), crm.held(deal, "stage")) == ("Acme renewal", crm.sent)
    assert crm.fake.records["opportunity"][deal].company == company
    assert (await crm.get("quote", "q1"))["opportunityId"] == deal
    assert (await crm.do("create_crm_record", **config))["reason"] == "already_created"
    assert (await crm.do("create_crm_record", **config, name="New", updateExisting=True))["updated"]
    assert (crm.held(deal, "name"), await crm.changes()) == ("New", [])


@each_vendor
@pytest.mark.parametrize("has_key_field", [False, True])
async def test_a_kill_after_a_create_leaves_one_record_and_no_echo(world, crm, has_key_field):
    await crm.connect(key_field=("ensue_key" if crm.is_hubspot else "Ensue_Key__c") if has_key_field else None)
    await crm.put("opportunity", "own", name="Ours", amount=5)
    crm.fake.search_lag = 90_000
    name = await crm.start("create_crm_record", objectType="deal", opportunityId="own")
    await crm.fake.kill_at_write(world)
    [deal] = crm.fake.records["opportunity"]
    crm.edit(deal, name="Theirs")
    changes = await crm.changes("11 minutes")
    assert [c["changedFields"] for c in changes] == [{crm.words["name"]: {"before": "Ours", "after": "Theirs"}}]
    outputs = await crm.result(name)
    assert (outputs["created"], outputs["opportunityId"], len(crm.fake.writes)) == (True, "own", 1)
    assert (await crm.get("opportunity", "own"))["externalId"] == deal


@each_vendor
async def test_a_create_that_never_arrived_is_made_again(world, crm):
    await crm.connect(every="1 hour")
    crm.fake.fail(429, 503, writes_only=True)
    name = await crm.start("create_crm_record", objectType="opportunity", name="Once")
    await world.advance("15 minutes")
    assert ((await crm.result(name))["created"], len(crm.fake.records["opportunity"])) == (True, 1)


@each_vendor
async def test_a_company_is_created_only_where_there_is_none(world, crm):
    for name in ("new", "known", "twice"):
        await world.api("PUT", f"/accounts/{name}", {"domain": f"{name}.com"})
    known, *_ = [crm.company(site) for site in ("known.com", "twice.com", "twice.com")]
    await crm.connect()
    crm.fake.lose_answers()
    name = await crm.start("create_crm_record", objectType="company", accountId="new")
    await world.advance("5 seconds")
    assert (await crm.result(name))["created"]
    assert (await crm.do("create_crm_record", objectType="company", accountId="new"))["reason"] == "already_created"
    assert (await crm.do("create_crm_record", objectType="account", accountId="known"))["externalId"] == known
    assert "several" in (await crm.do("create_crm_record", objectType="company", accountId="twice"))["message"]
    assert len(crm.fake.records["company"]) == 4


@each_vendor
async def test_updating_a_company_writes_no_guess_over_its_name_or_domain(world, crm):
    await world.api("PUT", "/accounts/cus_1", {"billing_email": "books@accountants.example.com"})
    company = crm.company("acme.com")
    await crm.connect()
    await world.api("PUT", "/connections/crm/crm/accounts/cus_1", {"company_id": company})

    async def update():
        done = await crm.do("create_crm_record", objectType="company", accountId="cus_1", updateExisting=True)
        return done["updated"], *(crm.fake.fields("company", company)[crm.words[name]] for name in ("title", "site"))

    assert await update() == (False, "Acme", "acme.com")
    await world.api("PUT", "/accounts/cus_1", {"name": "Acme Ltd", "domain": "acme.org"})
    assert await update() == (True, "Acme Ltd", "acme.org")


@each_vendor
async def test_an_update_writes_only_what_differs(crm):
    deal = crm.deal(amount=1)
    await crm.connect(currency="USD")
    await quote(crm)
    assert (await crm.do("update_crm_record", quoteId="q1"))["reason"] == "no_linked_opportunity"
    await quote(crm, opportunityId=deal, currency="USD", amount="1200.5")
    config = {"quoteId": "q1", "closeDate": "2027-05-01T10:00:00Z", "fields": {crm.words["next"]: 'say "hi"'}}
    assert [(await crm.do("update_crm_record", **config))["updated"] for _ in range(2)] == [True, False]
    assert (Decimal(crm.held(deal, "amount")), crm.held(deal, "next")) == (Decimal("1200.5"), 'say "hi"')
    assert (len(crm.fake.writes), await crm.changes()) == (1, [])
    refused = await crm.do("update_crm_record", quoteId="q1", fields={crm.words["stage"]: crm.won})
    assert "set_opportunity_stage" in refused["message"]
    other = await crm.do("update_crm_record", quoteId="q1", currency="EUR")
    assert (
        crm.fake.fields("opportunity", deal)["deal_currency_code"] == "EUR"
        if crm.is_hubspot
        else "in USD" in other["message"]
    )


@each_vendor
async def test_the_reasons_for_leaving_a_stage(crm):
    deal = crm.deal()
    await crm.connect()
    await crm.put("subscription", "s1", accountId="acme", status="draft")
    await quote(crm, subscriptionId="s1")

    async def move(stage="Closed Won", **config):
        return await crm.do("set_opportunity_stage", stage=stage, **config)

    assert (await move(quoteId="q1"))["reason"] == "no_opportunity_link"
    await quote(crm, opportunityId=deal)
    assert (await move(crm.sent, quoteId="q1"))["reason"] == "stage_already_set"
    assert "Did you mean 'Closed Won'" in (await move("Closed Wn", recordID=deal))["message"]
    assert "no CRM connection 'typo'" in (await move(recordID=deal, integrationID="typo"))["message"]
    assert (await move(subscriptionId="s1"))["opportunityExternalId"] == deal
    await crm.connect(stages_inbound_only=True)
    assert (await move("Closed Lost", recordID=deal))["reason"] == "stage_owned_inbound"
    assert crm.held(deal, "stage") == crm.won


@only_hubspot
async def test_a_label_means_the_stage_in_the_deals_own_pipeline(crm):
    deal = crm.deal(pipeline="900", stage="901")
    await crm.connect()
    await crm.do("set_opportunity_stage", recordID=int(deal), stage="Closed Won")
    assert crm.held(deal, "stage") == "902"
    await crm.do("set_opportunity_stage", recordID=deal, stage="closedlost")
    assert (crm.fake.fields("opportunity", deal)["pipeline"], await crm.changes()) == ("default", [])


@only_hubspot
async def test_two_opportunities_cannot_claim_one_deal(world, crm):
    link = {"integrationID": "crm", "externalId": "5"}
    await crm.put("opportunity", "one", **link)
    assert "already the opportunity 'one'" in str(await world.api("PUT", "/records/opportunity/two", link, expect=422))
