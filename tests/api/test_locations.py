"""What a location's callers and automations can do. `test_isolation` has what they cannot."""

from contextlib import contextmanager

import pytest

from ensue.resend.automations import SENDER_NAME
from ensue.store.scope import OutOfScope
from ensue.store.tables import Automation
from tests.support.steps import RECEIVER, call, delay, mail, schedule, step, trigger, wait

INVOICE = {"currency": "USD", "status": "issued", "amount": "10", "dueDate": "2027-02-01"}


@pytest.fixture
async def acting(world):
    """`with acting("south"):` calls as that location's manager. Each location has an account, and someone in it."""
    keys = {}
    for place in ("north", "south"):
        await world.api("PUT", f"/locations/{place}", {"name": place.title()})
    for name, places in {"north": ["north"], "south": ["south"], "both": ["north", "south"]}.items():
        keys[name] = (await world.api("POST", "/keys", {"name": name, "role": "manager", "locations": places}))["key"]

    @contextmanager
    def acting(name):
        owner, world.http.headers["authorization"] = world.http.headers["authorization"], f"Bearer {keys[name]}"
        yield
        world.http.headers["authorization"] = owner

    for place in ("north", "south"):
        with acting(place):
            await world.api("PUT", f"/accounts/{place}-co", {"billing_email": f"{place}@example.com"})
            await world.api("PUT", f"/records/invoice/{place}-1", INVOICE | {"accountId": f"{place}-co"})
    return acting


async def test_what_a_location_creates_is_its_own_and_its_pages_are_full(world, acting):
    for number in range(6):
        with acting(("north", "south")[number % 2]):
            await world.api("POST", "/contacts", {"email": f"{number}@example.com"})
    with acting("south"):
        first = await world.api("GET", "/contacts", limit=3)
        assert [each["email"][0] for each in first["data"]] == ["5", "3", "1"] and first["next"]
        assert [each["id"] for each in await world.listed("/locations")] == ["south"]
        await world.api("POST", "/contacts", {"email": "1@example.com", "location_id": "north"}, expect=403)
        await world.api("POST", "/contacts", {"email": "1@example.com", "location_id": None}, expect=403)
    with acting("both"):
        assert (
            "'location_id'" in (await world.api("POST", "/contacts", {"email": "n@example.com"}, expect=422))["detail"]
        )
        await world.api("POST", "/contacts", {"email": "1@example.com", "location_id": "north"})


async def test_events_reach_their_locations_automation_and_share_no_ids(world, acting):
    for place in ("north", "south"):
        with acting(place):
            await world.apply(trigger(), call(place, {"at": "{{location.name}}"}), name=place, location=place)
    for place in ("north", "south"):
        with acting(place):
            assert await world.send(id="order-1") == {"id": f"{place}:order-1", "duplicate": False}
            assert (await world.send(id="order-1"))["duplicate"]
    with acting("both"):
        await world.api("POST", "/events", {"name": "go"}, expect=422)
        await world.send(email="north@example.com")
    await world.send()
    await world.send(email="south@example.com")
    assert [body["at"] for body in world.bodies] == ["North", "South", "North", "South"]


async def test_a_scheduled_run_looks_up_mails_calls_and_emits_at_its_location(world, acting):
    with acting("south"):
        remind = step("remind", "send_invoice_reminders_bulk", {"invoices": "{{due.outputs.invoices}}"})
        await world.apply(step("due", "get_invoices"), remind, name="sub", location="south")
        await world.apply(trigger("done"), call("heard"), name="next", location="south")
        await world.apply(
            schedule({"interval": {"every": "1 hour"}}),
            step("sub", "call", {"automation": "sub", "latch": "all", "latch_scope": "workspace"}),
            step("join", "wait_for_latch", {"latch": "all", "scope": "workspace"}),
            step("tell", "send_event", {"name": "done"}),
            location="south",
        )
        await world.advance("1 hour")
        assert await world.statuses() == ["success"] * 3 and world.calls == ["heard"]
        assert [message["to"] for message in await world.listed("/messages")] == ["south@example.com"]
        assert await world.api("GET", "/automations/flow/backlog") == {"count": 0}


async def test_a_backlog_counts_and_enrols_only_the_locations_records_once(world, acting):
    await world.apply(trigger("invoice_status_updated"), call("chase", {"id": "{{invoice.id}}"}), location="south")
    assert await world.api("GET", "/automations/flow/backlog") == {"count": 1}
    with acting("south"):
        assert await world.api("POST", "/automations/flow/backlog") == {"count": 1}
    assert await world.api("POST", "/automations/flow/backlog") == {"count": 0}
    await world.engine.settle()
    assert world.bodies == [{"id": "south-1"}]


async def test_a_location_controls_the_workspaces_runs_but_sees_none_of_their_data(world, acting):
    steps = delay("pause", "1 day"), step("due", "get_invoices"), call("out", {"n": "{{due.outputs.count}}"})
    await world.apply(trigger(), *steps)
    await world.send(email="south@example.com")
    with acting("south"):
        await world.api("POST", f"/runs/{(await world.run())['id']}/wake")
        await world.engine.settle()
        run = await world.run()
    assert world.bodies == [{"n": 2}]
    assert (run["automation"], run["status"], len(run["steps"])) == ("flow", "success", 4)
    assert "north-1" not in str(run) and "north-1" in str(await world.run())


async def test_a_bare_match_is_not_met_from_another_location(world, acting):
    await world.apply(trigger(), wait("answer", "answer", match="ticket"))
    for place, name, status in (
        ("north", "go", "snoozed"),
        ("south", "answer", "snoozed"),
        ("north", "answer", "success"),
    ):
        with acting(place):
            await world.send(name, {"ticket": 1})
        assert await world.statuses() == [status]


async def test_an_opt_out_at_another_location_still_counts(world, acting):
    await world.api("POST", "/contacts", {"email": "north@example.com", "unsubscribed": True})
    with acting("south"):
        await world.apply(trigger(), mail("news", to="north@example.com"), location="south")
        await world.send()
        assert (await world.step("news"))["outputs"]["reason"] == "unsubscribed"


async def test_applying_checks_the_location(world, acting):
    async def refusal(status, *steps, **document):
        document = {"name": "flow", "steps": [trigger(), *steps, call("out")], **document}
        return (await world.api("POST", "/automations", document, expect=status, on=True))["detail"]

    assert "no location 'west'" in await refusal(404, location="west")
    assert "stored http connection" in await refusal(422, call("c", config={"connection": "api"}), location="south")
    await world.apply(call("inner"), name="general")
    assert "named 'general'" in await refusal(409, step("sub", "call", {"automation": "general"}), location="south")
    await world.apply(trigger(), call("out"), location="north")
    assert "cannot move" in await refusal(409, location="south")
    with acting("south"):
        assert "must be among yours: south" in await refusal(403)
        for name in ("flow", "general", SENDER_NAME):
            assert "is taken" in await refusal(409, name=name, location="south")


async def test_with_a_live_billing_system_a_location_invents_no_ids(world, acting):
    settings = {"base_url": RECEIVER, "secret": "whsec_" + "A" * 32}
    await world.api("PUT", "/connections/billing", {"kind": "billing_http", "settings": settings})
    with acting("south"):
        await world.api("PUT", "/records/invoice/not-yet-synced", INVOICE | {"accountId": "south-co"}, expect=403)
        await world.api("PUT", "/records/invoice/south-1", {"number": "7"})


async def test_the_store_refuses_a_write_that_no_service_has_checked(world, acting):
    await world.apply(trigger(), call("out"), location="north")

    def attempts(tx):
        [row] = tx.fetch(Automation, [(1,)])
        with tx.within(frozenset({"south"})):
            for row.location_id in ("north", "south", None):
                with pytest.raises(OutOfScope):
                    tx.upsert([row])
            with pytest.raises(OutOfScope):
                tx.delete(Automation, [(1,)])

    await world.engine.write(attempts)
