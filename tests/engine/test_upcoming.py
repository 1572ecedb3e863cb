import asyncio

import pytest

from ensue.automations.upcoming import pages
from ensue.automations.upcoming.agenda import agenda_of
from tests.api.isolation.victim import dump
from tests.features.billing.support import CANCEL, FAILED, RETRY, customer, invoice, put
from tests.support.steps import call, delay, each, mail, schedule, step, trigger, wait, when

only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
ANA, EVENING = {"email": "ana@example.com"}, {"from": "18:00", "to": "20:00"}


async def ahead(world, **query):
    return {entry["step"]: entry for entry in (await world.api("GET", "/upcoming", **query))["data"]}


async def order(world, entry, action, expect=None):
    answer = await world.api("POST", f"/upcoming/{entry['id']}/{action}", expect=expect)
    await world.engine.settle()
    return answer


async def sent(world):
    return [message["subject"] for message in await world.listed("/messages")]


async def all_pages(world, **query):
    found = [await world.api("GET", "/upcoming", **query)]
    while found[-1]["next"]:
        found.append(await world.api("GET", "/upcoming", **query | {"cursor": found[-1]["next"]}))
    return found


async def test_it_lists_what_lies_ahead_and_changes_nothing(world):
    await customer(world)
    steps = delay("a", "1 day"), mail("notice", window=EVENING), delay("b", "2 days"), RETRY, delay("c", "5 days")
    await world.apply(trigger("payment_failed"), *steps, CANCEL, exit_on=[{"event_name": "left"}])
    await world.send("payment_failed", FAILED)
    before, found = await dump(world), await ahead(world)
    assert await dump(world) == before
    assert [(e["at"], e["kind"], e["to"], e["subject"], e["amount"]) for e in found.values()] == [
        ("2027-03-02T18:00:00Z", "emails", "ap@example.com", "notice", None),
        ("2027-03-04T18:00:00Z", "charges", None, "inv", 50),
    ]
    assert found["retry"]["depends_on"] == ["no 'left' event ending the run first", "the invoice 'inv' staying unpaid"]
    assert list(await ahead(world, days=9, kind="cancellations", account="acct")) == ["cancel"]
    await world.advance("25 hours")
    assert (await ahead(world))["notice"]["state"] == "deferred"
    await put(world, "invoice", "inv", **invoice(status="paid"))
    assert await ahead(world) == {}


@only_sqlite
async def test_each_branch_says_what_it_depends_on(world):
    await world.apply(
        trigger(),
        delay("pause", "1 day"),
        when("big", "trigger.n > 5", [mail("fixed")], [mail("never")]),
        when("named", "contact.first_name != nil", [mail("personal")], [mail("plain")]),
        call("look"),
        mail("both", subject="{{look.outputs.status}}"),
        wait("reply", "replied", [mail("thanks")], [mail("nudge")], timeout="2 days"),
        mail("last"),
    )
    await world.send(payload={"n": 9}, **ANA)
    found = await ahead(world)
    assert {key: entry["depends_on"] for key, entry in found.items()} == {
        "fixed": [],
        "plain": ["`contact.first_name != nil` being false"],
        "personal": ["`contact.first_name != nil` being true"],
        "both": [],
        "nudge": ["'replied' not arriving by 2027-03-04T09:00:00Z"],
        "thanks": ["'replied' arriving by 2027-03-04T09:00:00Z"],
        "last": ["the wait for 'replied', which may end before 2027-03-04T09:00:00Z"],
    }
    assert (found["both"]["certain"], found["both"]["to"], found["both"]["subject"]) == (True, ANA["email"], None)
    assert world.calls == []
    assert "'fixed' comes before" in (await order(world, found["plain"], "send_now", 409))["detail"]


async def test_orders_last_until_the_run_gets_there(world):
    await world.apply(trigger(), delay("pause", "1 day"), mail("one"), mail("two"), mail("three"))
    await world.send(**ANA)
    found = await ahead(world)
    await order(world, found["one"], "release", 409)
    await order(world, found["one"], "skip")
    await order(world, found["two"], "hold")
    assert [(e["state"], e["at"]) for e in (await ahead(world)).values()][1:] == [("held", None), ("ahead", None)]
    await world.restart()
    await world.advance("30 days")
    await world.api("POST", "/runs/bulk", {"action": "wake", "status": "snoozed"})
    assert (await sent(world), list(await ahead(world))) == ([], ["two", "three"])
    await order(world, found["two"], "release")
    assert await sent(world) == ["two", "three"]
    assert (await order(world, found["two"], "send_now", 409))["detail"] == "It has already gone."
    orders = (await world.run())["orders"]
    assert [(o["step"], o["action"]) for o in orders] == [("one", "skip"), ("two", "hold"), ("two", "release")]
    assert (await world.step("one"))["outputs"]["reason"] == f"skipped by {orders[0]['by']}"


@only_sqlite
async def test_send_now_cuts_delays_and_passes_the_window_and_brake_but_not_consent(world):
    await world.api("PUT", "/brakes/emails", {"limit": 0})
    steps = delay("a", "1 day"), delay("b", "1 day"), mail("one", window=EVENING), delay("c", "1 day"), mail("two")
    await world.apply(trigger(), *steps)
    await world.send(**ANA)
    assert (await order(world, (await ahead(world))["one"], "send_now"))["delays_cut_short"] == ["a", "b"]
    two = (await ahead(world))["two"]
    assert (await sent(world), two["at"]) == (["one"], "2027-03-02T09:00:00Z")
    await world.api("POST", "/contacts", {**ANA, "unsubscribed": True})
    assert "opted out" in (await order(world, two, "send_now", 404))["detail"]


@only_sqlite
async def test_an_effect_on_its_way_is_refused_and_goes_once(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    await world.apply(trigger(), mail("one", window=EVENING))
    await world.send(**ANA)
    entry = (await ahead(world))["one"]
    mailserver.hold()
    await world.api("POST", f"/upcoming/{entry['id']}/send_now")
    working = asyncio.create_task(world.engine.settle())
    await mailserver.until(1)
    for action in ("send_now", "skip", "hold"):
        refusal = await world.api("POST", f"/upcoming/{entry['id']}/{action}", expect=409)
        assert refusal["detail"] == "It is being sent at this moment."
    mailserver.release()
    await working
    await world.advance("1 day")
    assert await sent(world) == ["one"]


@only_sqlite
async def test_it_follows_loops_and_calls_and_names_schedules(world):
    await world.apply(delay("inner", "1 day"), mail("part"), name="sub", on=False)
    loop = each("loop", ["x", "y"], delay("pause", "1 day"), mail("note", subject="{{item}}"))
    await world.apply(trigger(), loop, step("sub", "call", {"automation": "sub"}), mail("end"))
    await world.apply(schedule({"interval": {"every": "1 day"}}), mail("report", to="o@example.com"), name="daily")
    await world.send(**ANA)
    page = await world.api("GET", "/upcoming")
    assert [(e["subject"], e["at"][8:10]) for e in page["data"]] == [
        ("x", "02"),
        ("y", "02"),
        ("part", "03"),
        ("end", "03"),
    ]
    assert page["schedules"] == [{"automation": "daily", "at": "2027-03-02T00:00:00Z", "steps": {"report": "emails"}}]
    await world.api("POST", "/automations/daily/off")
    x, _, part, _ = page["data"]
    await order(world, x, "skip")
    await order(world, part, "hold")
    await world.advance("3 days")
    assert (await sent(world), (await ahead(world))["part"]["state"]) == (["y"], "held")
    await order(world, part, "release")
    assert await sent(world) == ["y", "part", "end"]


@pytest.mark.parametrize("query", [{}, {"account": "acct"}], ids=["all", "of an account"])
async def test_pages_list_each_effect_once_and_in_order_of_time(world, monkeypatch, query):
    monkeypatch.setattr(pages, "_MOST_RUNS", 3)
    await world.apply(trigger(), delay("a", "1 day"), mail("one"), mail("two"), delay("b", "1 day"), mail("three"))
    for number in range(4):
        events = ({"name": "go", "email": f"{n}{number}@example.com", "payload": {"accountId": "acct"}} for n in "ab")
        await world.send_together(*events)
        await world.advance("1 minute")
    found = await all_pages(world, limit=5, **query)
    entries = [entry for page in found for entry in page["data"]]
    assert len({entry["id"] for entry in entries}) == len(entries) == 24
    assert entries == sorted(entries, key=lambda entry: entry["at"])
    for number, page in enumerate(found[:-1]):  # as on a server that has not seen the earlier pages
        agenda_of.cache_clear()
        rest = await all_pages(world, limit=5, cursor=page["next"], **query)
        assert [e for each in found[: number + 1] + rest for e in each["data"]] == entries
    await world.api("GET", "/upcoming", cursor=found[0]["next"], days=3, expect=422)


@only_sqlite
async def test_a_hundred_runs_with_later_effects_stay_in_order(world):
    await world.apply(trigger(), delay("a", "1 day"), mail("one"), delay("b", "1 day"), mail("two"))
    await world.send_together(*({"name": "go", "email": f"c{number}@example.com"} for number in range(100)))
    steps = [entry["step"] for page in await all_pages(world, limit=90) for entry in page["data"]]
    assert steps == ["one"] * 100 + ["two"] * 100


@only_sqlite
async def test_a_page_that_runs_out_of_work_says_so(world, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_ROWS", 3)
    await world.apply(trigger("quiet"), delay("a", "1 hour"), call("out"), name="quiet")
    await world.apply(trigger(), delay("a", "1 day"), mail("one"))
    await world.send_together(*[{"name": "quiet"}] * 5, {"name": "go", **ANA})
    assert [(len(page["data"]), page["cut_short"]) for page in await all_pages(world)] == [(0, True), (1, False)]


@only_sqlite
async def test_a_location_sees_its_own_and_not_what_a_shared_automation_says(world):
    await world.apply(trigger(), delay("a", "1 day"), mail("one"))
    for place in ("north", "south"):
        await world.api("PUT", f"/locations/{place}", {})
        await world.api("POST", "/contacts", {"email": f"{place}@example.com", "location_id": place})
        await world.send(email=f"{place}@example.com")
    north, south = (await world.api("GET", "/upcoming"))["data"]
    made = await world.api("POST", "/keys", {"name": "South", "role": "manager", "locations": ["south"]})
    world.http.headers["authorization"] = f"Bearer {made['key']}"
    assert (await world.api("GET", "/upcoming"))["data"] == [south | {"to": None, "subject": None}]
    await order(world, north, "skip", 404)
    await order(world, south, "skip")


@only_sqlite
async def test_send_now_never_passes_an_unknown_outcome(world, mailserver):
    await customer(world)
    await world.restart(smtp_url=mailserver.url)
    await world.apply(trigger(), mail("notice"), delay("grace", "1 day"), CANCEL)
    await world.send(settle=False, **ANA)
    await world.cut_short(mailserver, 1)
    await world.engine.settle()
    entry = (await ahead(world))["cancel"]
    assert "outcome is unknown" in entry["depends_on"][0]
    assert "ensue acknowledge" in (await order(world, entry, "send_now", 409))["detail"]
