from ensue.core.identity_tables import Person
from ensue.core.workspaces import DEFAULT_WORKSPACE
from tests.features.billing.support import emitted, get, inbox, link_in, put, visit
from tests.support.steps import step, trigger

PUBLIC = "https://reviews.example/acme?a=1&b=2"
NOTICE = {"subject": "New", "body": "<b>{{lead.description}}</b>"}


async def test_tags_tasks_and_notes_land_on_the_runs_own_records(world):
    await put(world, "location", "north", timezone="America/Chicago")
    await world.apply(
        trigger("lead.created"),
        step("tag", "add_tag", {"tag": "hot"}),
        step("again", "add_tag", {"tag": " hot "}),
        step("untag", "remove_tag", {"tag": "cold", "record": "lead"}),
        step("task", "create_task", {"title": "Call {{contact.email}}", "due_in": "14 days"}),
        step("note", "add_note", {"text": "Tagged"}),
        step("wrong", "add_tag", {"tag": "x", "record": "job"}),
    )
    lead = await put(world, "lead", "L", email="ana@example.com", locationId="north", tags=["cold", "roof"])
    assert (await world.api("GET", f"/contacts/{lead['contactId']}"))["tags"] == ["hot"]
    assert (await world.step("again"))["outputs"]["changed"] is False
    assert (await get(world, "lead", "L"))["tags"] == ["roof"]
    run = await world.run()
    assert "the trigger names no job" in str(run["error"])
    await world.api("POST", f"/runs/{run['id']}/retry")
    await world.engine.settle()
    [task], [note] = await world.listed("/records/task"), await world.listed("/records/note")
    about = {"contactId": lead["contactId"], "leadId": "L", "locationId": "north"}
    assert about.items() <= task.items() and about.items() <= note.items()
    assert (task["title"], task["dueAt"]) == ("Call ana@example.com", "2027-03-15T08:00:00Z")  # the clocks changed


async def test_staff_at_the_location_are_told_and_the_customer_never(world):
    people = [("boss", "owner", None), ("near", "manager", '["north"]'), ("far", "manager", '["south"]')]
    people += [("ana", "manager", None), ("looks", "viewer", None)]
    rows = [Person(DEFAULT_WORKSPACE, n, f"{n}@example.com", None, role, at, "-", 0) for n, role, at in people]
    await world.engine.write(lambda tx: tx.insert(rows))
    await put(world, "location", "north")
    await world.apply(trigger("lead.created"), step("tell", "notify_staff", NOTICE))
    await put(world, "lead", "L", email="ana@example.com", locationId="north", description="{{{EMAIL}}}")
    assert (await world.step("tell"))["outputs"]["sent"] == ["boss@example.com", "near@example.com"]
    assert [(mail["text"], mail["html"]) for mail in await inbox(world)] == [("<b>{{{EMAIL}}}</b>", None)] * 2


async def test_a_notice_to_nobody_fails_with_the_cause(world):
    await world.apply(
        trigger("lead.created"),
        step("roles", "notify_staff", NOTICE, on_error="continue"),
        step("customer", "notify_staff", NOTICE | {"to": "Ana <ANA@example.com>"}, on_error="continue"),
        step("given", "notify_staff", NOTICE | {"to": ["desk@example.com", "Desk@example.com"]}),
    )
    await put(world, "lead", "L", email="ana@example.com")
    assert "no owner or manager has joined" in str(await world.step("roles"))
    assert "the customer's own" in str(await world.step("customer"))
    assert [mail["to"] for mail in await inbox(world)] == ["desk@example.com"]


async def ask(world, config=None):
    await world.apply(trigger("job.completed"), step("ask", "request_review", {"url": PUBLIC, **(config or {})}))


async def test_a_request_takes_one_review_and_offers_the_public_page_whatever_the_rating(world):
    await ask(world)
    job = await put(world, "job", "J", email="ana@example.com", status="completed")
    path = link_in((await inbox(world))[0])
    assert "Your rating" in (await visit(world, path + "?rating=5")).text
    assert (await visit(world, path, rating="6")).status_code == 422
    assert (await visit(world, path[:-2], rating="4 - Good")).status_code == 404
    assert await world.listed("/records/review") == []
    for form in ({"rating": "1 - Very poor", "text": "Late"}, {"rating": "5 - Excellent"}, {}):
        assert PUBLIC.replace("&", "&amp;") in (await visit(world, path, **form)).text
    await world.engine.settle()
    [review] = await world.listed("/records/review")
    assert {"rating": 1, "text": "Late", "jobId": "J", "contactId": job["contactId"]}.items() <= review.items()
    assert [event["rating"] for event in await emitted(world, "review.submitted")] == [1]


async def test_an_expired_link_takes_nothing(world):
    await ask(world, {"channel": "email", "valid_for": "2 days"})
    await put(world, "job", "J", email="ana@example.com", phone="+14155550134", status="completed")
    [mail] = await inbox(world)
    await world.advance("2 days")
    assert mail["to"] == "ana@example.com"
    assert "has expired" in (await visit(world, link_in(mail), rating="4 - Good")).text
    assert await world.listed("/records/review") == []


async def test_each_channel_passes_its_own_gates(world):
    await ask(world)
    await world.api("POST", "/contacts", {"email": "out@example.com", "unsubscribed": True})
    await world.advance("13 hours")
    await put(world, "job", "text", phone="+14155550134", status="completed")
    await put(world, "job", "mail", email="ana@example.com", status="completed")
    await put(world, "job", "out", email="out@example.com", status="completed")
    assert [each["to"] for each in await inbox(world)] == ["ana@example.com"]
    await world.advance("1 day")
    _, text = sorted(await inbox(world), key=lambda each: each["at"])
    assert (text["to"], text["at"]) == ("+14155550134", "2027-03-02T09:00:00Z")
    assert (await visit(world, link_in(text))).status_code == 200
    assert await world.statuses() == ["success"] * 3
