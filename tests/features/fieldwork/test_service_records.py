import pytest

from ensue.assembly.features import CATALOG
from ensue.definition.compiler import compile_document
from ensue.definition.problems import InvalidDocument
from ensue.definition.source import Source
from tests.features.billing.support import get, put
from tests.support.steps import call, delay, trigger, when

ANA = {"email": "ana@example.com"}
LEFT = when("check", "review.left", [call("left")], [call("not_left")])


async def test_records_find_their_customer_and_emit_their_progress(world):
    await world.apply(
        trigger("job.completed", condition="job.total > 100"), call("done", {"who": "{{contact.first_name}}"})
    )
    lead = await put(world, "lead", "l1", **ANA, firstName="Ana", source="web")
    await put(world, "job", "j1", email=" ANA@example.com", firstName="Anna", phone="+14155550134", total=500)
    for changes in ({"status": "scheduled", "scheduledAt": "2027-03-02T10:00"}, {"scheduledAt": "2027-03-03T10:00"}):
        await put(world, "job", "j1", **changes)
    for status in ("on_my_way", "started", "completed", "completed"):
        await put(world, "job", "j1", status=status)
    events = await world.listed("/events")
    jobs = ["created", "scheduled", "scheduled", "on_my_way", "started", "completed"]
    assert [event["name"] for event in events] == ["lead.created", *(f"job.{name}" for name in jobs)]
    assert ({event["contact_id"] for event in events}, world.bodies) == ({lead["contactId"]}, [{"who": "Ana"}])
    assert "needs a customer" in (await put(world, "job", "j2", 422, title="Roof"))["detail"]
    assert "no location 'x'" in (await put(world, "job", "j2", 422, **ANA, locationId="x"))["detail"]
    await world.api("DELETE", "/contacts/ana@example.com")
    assert await world.listed("/records/job") == await world.listed("/records/lead") == []


async def test_only_this_customers_reviews_since_the_run_began_are_left(world):
    await put(world, "review", "old", **ANA, rating=5)
    await world.advance("1 hour")
    await world.apply(trigger(), delay("pause", "1 day"), LEFT)
    await world.send(**ANA, payload={"reviewId": "old"})
    await put(world, "review", "other", email="bo@example.com", rating=5)
    await put(world, "review", "imported", **ANA, rating=5, createdAt="2026-05-01")
    await world.advance("1 day")
    await world.send(**ANA)
    await put(world, "review", "new", **ANA, rating=1)
    await world.advance("1 day")
    assert world.calls == ["not_left", "left"]


async def test_without_its_fence_review_left_takes_neither_branch(world):
    await world.apply(trigger("review.submitted"), trigger(key="other"), LEFT)
    await put(world, "review", "r1", **ANA, rating=4)
    await world.send("review.submitted", {"reviewId": "r1"}, **ANA)
    await world.send()
    assert (world.calls, await world.statuses()) == (["left"], ["success", "snoozed", "error"])
    assert "review.left is not known" in (await world.run(status="snoozed"))["waiting"][0]["reason"]


async def test_entry_conditions_read_only_the_triggers_own_records(world):
    rules = [
        {"field": "contact.tags", "operator": "has", "value": "vip"},
        {"field": "estimate.total", "operator": "gte", "value": 1000},
    ]
    for match in ("all", "any"):
        await world.apply(trigger("estimate.sent", match=match, rules=rules), call(match), name=match)
    await world.apply(trigger("estimate.sent", condition="job.total > 0"), call("job"), name="job")
    await put(world, "job", "j1", **ANA, total=5)
    await put(world, "estimate", "e1", **ANA, status="sent", total=1000)
    assert world.calls == ["any"]


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        (("estimate.total", "contains", 5), "'contains' does not apply to estimate.total"),
        (("estimate.status", "gt", "sent"), "'gt' does not apply"),
        (("estimate.status", "eq", "aproved"), "Did you mean 'approved'"),
        (("estimate.totl", "gt", 5), "Did you mean 'total'"),
        (("total", "lt", "lots"), "total is a number"),
        (("contact.tags", "eq", "vip"), "which takes contains, not_contains"),
        ({"condition": "review.left"}, "a trigger's condition cannot read it"),
        ({"days_before": 2}, "goes only with estimate.expiring and invoice.due"),
        ({"event_name": "estimate.expiring", "days_before": 0}, "at least 1"),
    ],
)
def test_what_is_refused_on_save(config, problem):
    if isinstance(config, tuple):
        config = {
            "rules": [{"match": "any", "rules": [dict(zip(("field", "operator", "value"), config, strict=True))]}]
        }
    with pytest.raises(InvalidDocument, match=problem):
        compile_document(
            Source.of({"name": "x", "steps": [trigger(**{"event_name": "estimate.sent"} | config)]}), CATALOG
        )


async def test_enrolling_by_hand_checks_the_subject_and_keeps_one_run(world):
    async def enrol(expect=None, **subject):
        return await world.api("POST", "/automations/flow/enrol", subject, expect=expect)

    for name, total in (("small", 5), ("big", 500), ("second", 600)):
        await put(world, "estimate", name, **ANA, status="sent", total=total)
    await put(world, "estimate", "unsent", **ANA, status="draft", total=500)
    steps = (
        trigger("estimate.sent", condition="total > 100"),
        call("act", {"id": "{{estimate.id}}"}),
        delay("pause", "1 day"),
    )
    await world.apply(*steps, on=False)
    assert "is off" in (await enrol(409, record="big"))["detail"]
    await world.apply(*steps)
    assert "about one estimate" in (await enrol(422, contact="ana@example.com"))["detail"]
    await enrol(404, record="none")
    assert "it is draft, not sent" in (await enrol(409, record="unsent"))["detail"]
    assert "total > 100 is not met" in (await enrol(409, record="small", payload={"total": 999}))["detail"]
    first = await enrol(record="big")
    assert [await enrol(record="big"), await enrol(record="big", id="again")] == [first | {"is_new": False}] * 2
    await world.advance("2 days")
    assert await enrol(record="big") == first | {"is_new": False}
    await put(world, "estimate", "small", total=101)
    assert all(
        [
            (await enrol(**each))["is_new"]
            for each in ({"record": "small"}, {"record": "second"}, {"record": "big", "id": "again"})
        ]
    )
    await world.engine.settle()
    assert sorted(body["id"] for body in world.bodies) == ["big", "big", "second", "small"]
    assert (await get(world, "estimate", "big"))["version"] == 1


async def test_a_contact_whose_event_started_a_live_run_is_not_enrolled_beside_it(world):
    await world.apply(trigger(), delay("pause", "1 day"))
    await world.send(**ANA)
    found = await world.api("POST", "/automations/flow/enrol", {"contact": "ana@example.com"})
    assert found == {"run_id": (await world.run())["id"], "is_new": False}


async def test_history_announces_neither_itself_nor_the_contacts_that_it_brings(world):
    names = "customer.created", "job.created", "job.completed", "job.canceled", "estimate.approved", "invoice.sent"
    await world.apply(*(trigger(name, f"t{n}") for n, name in enumerate(names)), call("write"))
    old, coming = "2025-01-01", "2027-03-20"
    await put(world, "job", "j1", email="a@example.com", status="completed", createdAt=old)
    await put(world, "job", "j2", email="b@example.com", status="completed", scheduledAt=old)
    await put(world, "estimate", "e1", email="c@example.com", status="approved", expiresAt=old)
    batches = {
        "job": {"status": "canceled", "createdAt": old, "scheduledAt": coming},
        "invoice": {"status": "issued", "amount": 5, "currency": "USD", "dueDate": coming},
        "lead": {},
    }
    for kind, fields in batches.items():
        await world.api("POST", f"/records/{kind}", [{"id": "x", "email": f"{kind}@example.com", **fields}])
    await world.engine.settle()
    assert [decision["event_name"] for decision in await world.listed("/decisions")] == []
    await put(world, "lead", "today", **ANA)
    assert world.calls == ["write"]


async def test_a_posted_event_of_a_declared_name_may_have_fields_of_its_own(world):
    rules = [
        {"field": "invoice.attempts", "operator": "gt", "value": 1},
        {"field": "event.amount", "operator": "contains", "value": "$"},
    ]
    body = {"lead": "{{trigger.lead}}", "status": "{{review.outputs.status}}"}
    await world.apply(trigger("payment.failed", rules=rules), call("review"), delay("pause", "1 day"), call("b", body))
    payload = {"invoiceId": 12, "invoice": {"attempts": 2}, "amount": "$5", "lead": "x"}
    await world.send("payment.failed", payload, **ANA)
    await world.restart()
    await world.advance("2 days")
    assert world.bodies == [{}, {"lead": "x", "status": 200}]


async def test_enrolling_again_keeps_one_run_after_the_contact_has_joined_an_account(world):
    await world.apply(trigger(), call("welcome"))
    for changes in ({}, {"account_id": "acct"}):
        await world.api("POST", "/contacts", ANA | changes)
        await world.api("POST", "/automations/flow/enrol", {"contact": "ana@example.com"})
        await world.engine.settle()
    assert world.calls == ["welcome"]
