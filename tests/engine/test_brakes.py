from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ensue.automations import alerts
from ensue.automations.brakes import held
from tests.features.billing.support import CANCEL, FAILED, RETRY, customer, get, invoice, put
from tests.support.server import cluster, document, eventually
from tests.support.steps import call, mail, step, trigger

only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


async def start(world, count, name="go", first=0):
    await world.send_together(*({"name": name, "email": f"c{n}@example.com"} for n in range(first, first + count)))


async def gauge(world, kind="emails"):
    return [(b["used"], b["held"]) for b in (await world.api("GET", "/brakes"))["data"] if b["kind"] == kind]


async def decide(world, action, **choice):
    answer = await world.api("POST", f"/brakes/held/{action}", choice)
    await world.engine.settle()
    return answer["count"], answer["not_held"]


async def sent(world):
    return len(await world.listed("/messages"))


async def alerted(world):
    return await world.engine.read(lambda tx: [a.text for a in alerts.all_standing(tx, 1) if "brake" in a.kind])


async def test_past_the_limit_effects_wait_for_a_person(world, monkeypatch):
    monkeypatch.setattr(held, "_CHUNK", 2)
    await world.api("PUT", "/brakes/emails", {"limit": 2})
    await world.apply(trigger(), mail("hello"), call("after"))
    await start(world, 7)
    assert (await sent(world), await gauge(world)) == (2, [(2, 5)])
    [text] = await alerted(world)
    assert "2 emails per 1 hour" in text
    await world.api("DELETE", "/brakes/emails", expect=409)
    await world.api("POST", "/runs/bulk", {"action": "wake", "status": "snoozed"})
    await world.restart(downtime="2 days")
    await start(world, 1, first=7)
    assert (await sent(world), await gauge(world)) == (2, [(0, 6)])

    first, second, *_ = entries = (await world.api("GET", "/brakes/held"))["data"]
    assert [entry["to"] for entry in entries] == [f"c{n}@example.com" for n in range(2, 8)]
    assert await decide(world, "discard", ids=[first["id"], "run_x~hello"]) == (1, ["run_x~hello"])
    outputs = (await world.step("hello", contact=first["to"]))["outputs"]
    assert outputs["skipped"] and outputs["reason"].startswith("discarded at the brake by ")
    assert await decide(world, "release", ids=[first["id"], second["id"]]) == (1, [first["id"]])
    assert (await sent(world), await gauge(world)) == (3, [(1, 4)])
    assert await decide(world, "release", kind="emails") == (4, [])
    assert (await sent(world), len(world.calls), await alerted(world)) == (7, 8, [])
    attempts = (await world.step("hello", contact=second["to"]))["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["hold", "released", "success"]
    await world.advance("1 hour")
    await start(world, 1)
    assert await gauge(world) == [(1, 0)]


@only_sqlite
async def test_an_automation_has_its_own_brake_and_a_skip_does_not_count(world):
    for name in ("flow", "other"):
        await world.apply(trigger(name), mail("hello"), name=name)
    await world.api("PUT", "/brakes/emails", {"limit": 1, "per": "1 day", "automation": "flow"})
    await world.api("POST", "/contacts", {"email": "c0@example.com", "unsubscribed": True})
    await start(world, 3, "flow")
    await start(world, 3, "other", first=5)
    assert await gauge(world) == [(1, 1)]
    await world.api("POST", "/brakes/held/release", {"kind": "emails"}, expect=404)
    assert await decide(world, "discard", kind="emails", automation="flow") == (1, [])
    for bad in ({"limit": -1}, {"limit": 1, "per": "2 months"}, {"limit": 1, "per": "soon"}):
        await world.api("PUT", "/brakes/emails", bad, expect=422)


@only_sqlite
async def test_a_released_cancellation_still_heeds_a_payment(world):
    await customer(world)
    await world.api("PUT", "/brakes/cancellations", {"limit": 0})
    await world.apply(trigger("payment_failed"), CANCEL)
    await world.send("payment_failed", FAILED)
    await put(world, "invoice", "inv", **invoice(status="paid"))
    assert await decide(world, "release", kind="cancellations") == (1, [])
    assert (await world.step("cancel"))["outputs"]["reason"] == "invoice_settled"
    assert (await get(world, "subscription", "sub"))["status"] == "active"
    assert await gauge(world, "cancellations") == [(0, 0)]


@only_sqlite
async def test_a_charge_that_its_sender_skips_does_not_count(world):
    await customer(world)
    await put(world, "invoice", "inv", **invoice(nextRetryAt="2027-04-01T00:00:00Z"))
    await world.apply(trigger(), RETRY)
    await world.send()
    assert (await world.step("retry"))["outputs"]["reason"] == "provider_retry_planned"
    assert await gauge(world, "charges") == [(0, 0)]


@only_sqlite
async def test_cancellations_have_a_limit_until_it_is_removed(world):
    await customer(world)
    subscriptions = [{"id": f"s{n}", "accountId": "acct", "status": "active"} for n in range(23)]
    await world.api("POST", "/records/subscription", subscriptions)
    await world.apply(trigger(), step("cancel", "cancel_subscription", {"subscriptionId": "{{trigger.id}}"}))
    await world.send_together(*({"name": "go", "payload": {"id": f"s{n}"}} for n in range(22)))
    assert await gauge(world, "cancellations") == [(20, 2)]
    await decide(world, "discard", kind="cancellations")
    await world.api("DELETE", "/brakes/cancellations")
    await world.send(payload={"id": "s22"})
    assert [(await get(world, "subscription", f"s{n}"))["status"] == "active" for n in (21, 22)] == [True, False]


@only_sqlite
async def test_retries_and_a_crash_count_once(world, receiver):
    webhook = replace(world.catalog.actions["send_webhook"], tags=frozenset({"charge"}))
    await world.restart(catalog=replace(world.catalog, actions={**world.catalog.actions, "send_webhook": webhook}))
    await world.api("PUT", "/brakes/charges", {"limit": 1})
    await world.apply(trigger(), call("pay"))
    await world.send(settle=False)
    await world.cut_short(receiver, 1)
    await world.advance("1 minute")
    assert (world.calls, await world.statuses(), await gauge(world, "charges")) == (["pay"] * 2, ["success"], [(1, 0)])


@pytest.mark.slow
def test_the_limit_is_exact_across_two_processes(tmp_path, postgres_url, receiver):
    with cluster(tmp_path, ["serve", "serve"], database_url=postgres_url) as servers, ThreadPoolExecutor(4) as pool:
        clients = [server.client() for server in servers]
        assert "25 per 1 hour" in servers[0].invoke("brakes", "set", "emails", 25).output
        clients[0].apply(document(receiver, trigger(), mail("hello")), on=True)
        list(pool.map(lambda n: clients[n % 2].send("go", email=f"c{n}@example.com"), range(80)))

        def settled():
            [brake] = [each for each in clients[0].each("/brakes") if each["kind"] == "emails"]
            return brake["used"] + brake["held"] == 80 and brake

        assert eventually(settled)["used"] == 25
        assert servers[1].invoke("brakes", "held").output.count("@example.com") == 55
        assert servers[1].invoke("upcoming").output.count("held by the brake") == 55
        answers = pool.map(lambda client: client.request("POST", "/brakes/held/release", {"kind": "emails"}), clients)
        assert sum(answer["count"] for answer in answers) == 55
        eventually(lambda: {run["status"] for run in clients[0].runs()} == {"success"})
        assert len(list(clients[0].each("/messages", limit=1000))) == 80


async def test_a_nul_in_a_declared_field_is_refused_but_not_in_free_form_data(world):
    refusal = await world.api("PUT", "/brakes/emails", {"limit": 1, "automation": "a\0b"}, expect=422)
    assert refusal["detail"] == "'automation' holds a NUL character."
    await world.api("PUT", "/lookups/t/k", {"value": "a\0b"})
    assert (await world.api("GET", "/lookups/t/k"))["value"] == "a\0b"
