"""Lists that are merged from several ranges of an index, and work that must not grow with history."""

import pytest
from sqlalchemy import event as sql_event

from ensue.engine import lanes
from ensue.store import holds
from tests.support.steps import delay, mail, step, trigger, when

INVOICE = {"accountId": "acme", "currency": "USD", "status": "issued", "amount": "10"}


async def paged(world, path, **query):
    pages = [await world.api("GET", path, limit=2, **query)]
    while cursor := pages[-1]["next"]:
        pages.append(await world.api("GET", path, limit=2, cursor=cursor, **query))
    return [row for page in pages for row in page["data"]]


async def test_an_automations_runs_and_decisions_are_in_order_whatever_became_of_them(world):
    pause = when("pauses", "trigger.pause != nil", [delay("nap", "{{trigger.pause}}")])
    await world.apply(trigger(condition="trigger.wanted"), pause)
    for payload in [{}, {"pause": "1 day"}, {"wanted": False}, {"pause": "bad"}] * 2:
        await world.send(payload={"wanted": True} | payload)
    runs = await paged(world, "/runs", automation="flow")
    assert [run["status"] for run in runs] == ["error", "snoozed", "success"] * 2
    outcomes = [each["outcome"] for each in await paged(world, "/decisions", automation="flow")]
    assert outcomes == ["started", "condition_not_met", "started", "started"] * 2


async def test_the_audit_log_is_paged_by_target_and_by_an_actors_name_or_id(world):
    for number in range(5):
        await world.api("PUT", f"/records/invoice/inv_{number}", INVOICE)
    newest = (await world.listed("/audit"))[:-6:-1]
    assert await paged(world, "/audit", target="invoice") == newest
    assert await paged(world, "/audit", target="invoice", operation=newest[0]["operation"], actor="Owner") == newest
    assert await paged(world, "/audit", target="invoice", actor="Someone") == []
    assert await paged(world, "/audit", target="inv_3") == [newest[1]]
    for actor in ("Owner", newest[0]["actor_id"]):
        assert (await paged(world, "/audit", actor=actor))[:5] == newest


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)  # which counts its own steps
async def test_finding_what_is_rare_takes_no_more_work_with_more_history(world):
    await world.apply(trigger(), mail("hello", to="a@example.com"))
    await world.apply(trigger(), delay("nap", "1 day"), mail("hello", to="a@example.com"), name="later")
    await world.apply(trigger(condition="false"), delay("nap", "1 day"), name="picky")
    await world.apply(trigger("remind"), step("remind", "send_invoice_reminder", {"invoiceId": "inv_1"}), name="remind")
    await world.api("PUT", "/accounts/acme", {"billing_email": "ap@example.com"})
    await world.api("PUT", "/records/invoice/inv_1", INVOICE)
    for place in ("north", "south"):
        await world.api("PUT", f"/locations/{place}", {"name": place})
    key = (await world.api("POST", "/keys", {"name": "both", "role": "viewer", "locations": ["north", "south"]}))["key"]
    pages = [
        *("/runs?automation=flow&status=snoozed", "/runs?automation=later&status=success", "/runs?automation=picky"),
        *("/decisions?automation=flow&outcome=condition_not_met", "/decisions?automation=picky&outcome=started"),
        *("/upcoming?automation=flow", "/automations/picky/step-counts", "/audit?target=inv_1", "/audit?actor=Ana"),
        "/lookups?contact=ana",
    ]
    await world.api("POST", "/contacts", {"id": "ana", "email": "ana@example.com"})
    asked = [(page, {}) for page in pages]
    asked += [(f"/{page}", {"authorization": f"Bearer {key}"}) for page in ("runs", "events", "decisions", "messages")]
    steps, pool = [], world.engine.services.database.dialect.engine
    sql_event.listen(pool, "checkout", lambda own, *_: own.set_progress_handler(lambda: steps.append(1), 1))

    async def work_after(more):
        await world.send_together(*[{"name": "go", "payload": {"accountId": "acme"}}] * more)
        for number in range(more):
            await world.api("PUT", f"/lookups/plans/{more}-{number}", {"value": 1})
        found = {}
        for page, headers in asked:
            steps.clear()
            assert (await world.http.get(page, headers=headers)).is_success
            found[page] = len(steps)
        steps.clear()
        await world.send("remind")
        found["a run, which sends a reminder"] = len(steps)
        steps.clear()
        await world.engine.write(lambda tx: (holds.release(tx, 1, "none"), lanes.sort_into_lanes(tx)))
        return found | {"releasing and sorting due work": len(steps)}

    await work_after(1)
    few, many = await work_after(2), await work_after(40)
    assert [page for page in few if not 0 < many[page] < few[page] + 100] == []
