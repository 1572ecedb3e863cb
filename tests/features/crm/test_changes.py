"""Polling: each change by a person gives one event, and none of ours does."""

import asyncio

from ensue.features.crm.visits import Visit
from tests.features.crm.support import each_vendor, only_hubspot, only_salesforce
from tests.support.receiver import Answer
from tests.support.steps import call, trigger


@each_vendor
async def test_after_a_baseline_each_change_gives_one_event(world, crm):
    old, *_ = [crm.deal(amount=100) for _ in range(5)]
    crm.fake.page_cap = 2
    await world.apply(trigger(crm.event, condition='stageEntered && stage == "Closed Won"'), call("won"))
    await crm.connect(**{"portal_id": 9} if crm.is_hubspot else {})
    assert await crm.changes() == []
    crm.edit(old, stage=crm.won, next="not watched")
    new = crm.deal(stage=crm.won)
    await world.advance("1 minute")
    await world.restart()
    moved, created = await crm.changes("3 minutes")
    assert old in moved.pop("recordURL")
    assert moved == {
        "provider": crm.event.partition("_")[0],
        "integrationID": "crm",
        "recordID": old,
        "stage": "Closed Won",
        "stageId": crm.won,
        "stageEntered": True,
        "changedFields": {crm.words["stage"]: {"before": crm.sent, "after": crm.won}},
    }
    assert (created["recordID"], created["stageEntered"], world.calls) == (new, False, ["won"])
    assert (await crm.get("opportunity", old))["stage"] == "Closed Won"


@each_vendor
async def test_a_change_during_downtime_and_a_kill_mid_poll_is_told_once(world, crm):
    deal = crm.deal()
    await crm.connect()
    crm.edit(deal, amount=5)
    await world.restart(downtime="5 days")
    await world.cut_short(crm.fake, len(crm.fake.requests) + 1)
    assert [change["recordID"] for change in await crm.changes("4 minutes")] == [deal]


@only_hubspot
async def test_a_change_that_search_shows_hours_late_is_not_lost(world, crm):
    deal = crm.deal()
    await crm.connect(every="6 hours")
    crm.fake.search_lag = 13 * 3_600_000
    await world.advance("1 hour")
    crm.edit(deal, stage=crm.lost)
    assert await crm.changes("18 hours") == []
    assert [change["stage"] for change in await crm.changes("6 hours")] == ["Closed Lost"]


@each_vendor
async def test_a_newly_watched_field_starts_quietly(world, crm):
    deal = crm.deal(next="call")
    await world.advance("1 hour")
    await crm.connect()
    await crm.connect(fields=[crm.words["next"]])
    crm.edit(deal, next=None)
    assert [c["changedFields"] for c in await crm.changes()] == [{crm.words["next"]: {"before": "call", "after": None}}]


@only_hubspot
async def test_odd_values_stop_no_poll(crm):
    await crm.connect()
    deal = crm.deal(name="a\0b", stage="gone", amount="1e999", closes="soon", deal_currency_code="???")
    assert [change["stage"] for change in await crm.changes()] == ["gone"]
    assert (await crm.get("opportunity", deal))["amount"] is None


@each_vendor
async def test_a_failing_poll_backs_off_and_a_refused_one_waits_to_be_mended(world, crm):
    deal = crm.deal()
    await crm.connect()
    crm.edit(deal, amount=5)
    crm.fake.fail(Answer(429, headers={"Retry-After": "300"}), 401, 401)
    assert await crm.changes("5 minutes") == []
    poll = await world.api("GET", "/connections/crm/crm/poll")
    assert (poll["next_at"], "429" in poll["error"]) == ("2027-03-01T09:06:00Z", True)
    await world.advance("1 minute")
    asked = len(crm.fake.requests)
    assert (await crm.changes("1 hour"), len(crm.fake.requests)) == ([], asked)
    if crm.is_hubspot:
        assert not (await world.api("POST", "/connections/crm/check"))["ok"]
    assert (await world.api("POST", "/connections/crm/check"))["ok"]
    assert len(await crm.changes()) == 1
    await world.api("DELETE", "/connections/crm")
    asked = len(crm.fake.requests)
    await world.advance("5 minutes")
    assert len(crm.fake.requests) == asked


@each_vendor
async def test_an_event_is_about_the_account_that_is_linked_or_alone_at_the_domain(world, crm):
    accounts = {
        "named": {"domain": "https://www.Named.com/", "billing_email": "a@elsewhere.com"},
        "mailed": {"billing_email": "pay@mailed.com"},
        "free": {"billing_email": "someone@gmail.com"},
        "twin1": {"domain": "twin.com"},
        "twin2": {"billing_email": "b@twin.com"},
        "shared": {"domain": "shared.com"},
    }
    for name, fields in accounts.items():
        await world.api("PUT", f"/accounts/{name}", fields)
    sites = [
        "named.com",
        "mailed.com",
        "gmail.com",
        "twin.com",
        "shared.com",
        "shared.com",
        "elsewhere.com",
        "twin.com",
    ]
    companies = [crm.company(site) for site in sites]
    await crm.connect()
    await world.api("PUT", "/connections/crm/crm/accounts/twin2", {"company_id": companies[-1]})
    await world.api("PUT", "/connections/crm/crm/accounts/twin1", {"company_id": companies[-1]}, expect=409)
    for company in companies:
        crm.deal(company)
    await world.advance("1 minute")
    assert [event.account_id for event in await crm.events()] == ["named", "mailed", *[None] * 5, "twin2"]
    await world.api("DELETE", "/connections/crm/crm/accounts/twin2")
    assert {link["account_id"] for link in await world.listed("/connections/crm/crm/accounts")} == {"named", "mailed"}


@each_vendor
async def test_our_write_is_no_event_and_a_persons_changes_around_it_are(world, crm):
    deal = crm.deal(amount=100)
    await crm.connect()
    crm.edit(deal, name="Before")
    crm.fake.before_write = lambda: crm.edit(deal, amount=200)
    assert (await crm.do("set_opportunity_stage", recordID=deal, stage="closed won"))["updated"]
    changes = await crm.changes()
    assert [(*c["changedFields"], c["stageEntered"]) for c in changes] == [
        (crm.words["name"], False),
        (crm.words["amount"], False),
    ]
    for stage in (crm.sent, crm.won):  # the same value, but now a person's
        crm.edit(deal, stage=stage)
        assert (await crm.changes())[-1]["changedFields"][crm.words["stage"]]["after"] == stage


@only_hubspot
async def test_a_stale_search_result_does_not_undo_our_write(world, crm):
    deal = crm.deal()
    await crm.connect()
    crm.fake.search_lag = 150_000
    await world.advance("3 minutes")
    await crm.do("set_opportunity_stage", recordID=deal, stage=crm.won)
    assert await crm.changes("5 minutes") == []


@only_salesforce
async def test_a_page_that_our_write_overtook_is_not_believed(world, crm, monkeypatch):
    deal = crm.deal()
    await crm.connect()
    http, is_stored = world.engine.services.transports.http, asyncio.Event()
    send, look = http.request, Visit.look

    async def slow_pages(request):
        response = await send(request)
        if "SystemModstamp%20%3E" in request.url:
            await is_stored.wait()
        return response

    async def telling_look(*arguments):
        record = await look(*arguments)
        if record.fields["StageName"] == crm.won:
            is_stored.set()
        return record

    monkeypatch.setattr(Visit, "look", telling_look)

    monkeypatch.setattr(http, "request", slow_pages)
    name = await crm.start("set_opportunity_stage", recordID=deal, stage=crm.won)
    world.clock.instant += 60_000
    crm.edit(deal, next="in the same second")
    assert (await crm.result(name))["updated"]
    assert await crm.changes() == []


@each_vendor
async def test_a_kill_after_our_write_repeats_nothing_and_emits_only_the_persons_change(world, crm):
    deal = crm.deal()
    await crm.connect()
    name = await crm.start("set_opportunity_stage", recordID=deal, stage="Closed Won")
    await crm.fake.kill_at_write(world)
    crm.edit(deal, amount=7)
    assert [list(change["changedFields"]) for change in await crm.changes()] == [[crm.words["amount"]]]
    assert ((await crm.result(name))["updated"], len(crm.fake.writes)) == (True, 1)


@each_vendor
async def test_a_refused_write_does_not_excuse_a_persons_later_one(crm):
    deal = crm.deal()
    await crm.connect()
    crm.fake.fail(400, writes_only=True)
    assert "400" in (await crm.do("set_opportunity_stage", recordID=deal, stage="Closed Won"))["message"]
    crm.edit(deal, stage=crm.won)
    assert [change["stageEntered"] for change in await crm.changes()] == [True]
