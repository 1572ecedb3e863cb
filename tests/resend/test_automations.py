from itertools import pairwise

import pytest

ADA = "ada@example.org"
START = {"key": "start", "type": "trigger", "config": {"event_name": "go"}}
PAUSE = {"key": "pause", "type": "delay", "config": {"duration": "1 day"}}


def step(key, kind, **config):
    return {"key": key, "type": kind, "config": config}


def chain(*steps, name="flow", status="enabled"):
    exits = {"condition": "condition_met", "wait_for_event": "event_received"}
    connections = [
        {"from": a["key"], "to": b["key"], "type": exits.get(a["type"], "default")}
        for a, b in pairwise((START, *steps))
    ]
    return {"name": name, "status": status, "steps": [START, *steps], "connections": connections}


async def create(call, *steps, **options):
    return "/automations/" + (await call("POST", "/automations", chain(*steps, **options), expect=201))["id"]


async def send(call, payload=None, event="go", email=ADA, **options):
    return await call("POST", "/events/send", {"event": event, "email": email, "payload": payload}, **options)


async def statuses(call, path, **query):
    return [(run["status"], run.get("status_reason")) for run in (await call("GET", f"{path}/runs", **query))["data"]]


async def last_steps(call, path):
    run = (await call("GET", f"{path}/runs"))["data"][0]
    return {each["key"]: each for each in (await call("GET", f"{path}/runs/{run['id']}"))["steps"]}


@pytest.mark.parametrize("text", ["{{contact.email}}", "{{{A}}}", "a { b }} {{", '{{"}}', "{{{{{", "{", "\\{{\\"])
async def test_fixed_text_stays_text_and_variables_are_read(call, text):
    values = {"note": text, "sku": {"var": "event.line-items.0.the sku"}, "who": {"var": "contact.email"}}
    await create(call, step("set", "contact_update", properties=values))
    await send(call, {"line-items": [{"the sku": 7}]})
    properties = (await call("GET", f"/contacts/{ADA}"))["properties"]
    assert {key: each["value"] for key, each in properties.items()} == {"note": text, "sku": 7, "who": ADA}


async def test_an_absent_variable_clears_nothing(call):
    await call("POST", "/contacts", {"email": ADA, "first_name": "Ada"})
    path = await create(call, step("set", "contact_update", first_name={"var": "event.name"}))
    await send(call)
    [(status, reason)] = await statuses(call, path)
    assert status == "failed" and "name" in reason and (await last_steps(call, path))["set"]["error"]["message"]
    assert (await call("GET", f"/contacts/{ADA}"))["first_name"] == "Ada"


async def test_an_absent_variable_takes_the_templates_fallback(world, call):
    template = {"name": "t", "alias": "t", "from": "a@example.com", "subject": "Hi {{{WHO}}}", "html": "<p>x</p>"}
    await call(
        "POST", "/templates", template | {"variables": [{"key": "WHO", "type": "string", "fallback_value": "you"}]}
    )
    await call("POST", "/templates/t/publish")
    named = {"id": "t", "variables": {"WHO": {"var": "event.who"}}}
    await create(
        call, step("a", "send_email", template=named), step("b", "send_email", template=named, subject="{{ {{{WHO}}}")
    )
    await send(call)
    assert [message["subject"] for message in await world.listed("/messages")] == ["Hi you", "{{ you"]


@pytest.mark.parametrize(("payload", "met"), [({"total": 100}, True), ({"tag": "{{x}}"}, True), ({"total": 9}, False)])
async def test_a_rule_tree_chooses_the_branch_whatever_the_keys(call, payload, met):
    large = {"type": "rule", "field": "event.total", "operator": "gte", "value": 100}
    tagged = {"type": "rule", "field": "event.tag", "operator": "eq", "value": "{{x}}"}
    no_plan = {"type": "rule", "field": "properties.plan", "operator": "is_empty"}
    tree = {"type": "and", "rules": [no_plan, {"type": "or", "rules": [large, tagged]}]}
    marks = [step(key, "contact_update", last_name="x") for key in ("a b", "a?b", "a_b", "trigger", "index", "k" * 200)]
    path = await create(call, step("event", "condition", **tree), *marks, PAUSE)
    await send(call, payload)
    expected = ["completed"] * 6 + ["waiting"] if met else ["skipped"] * 7
    assert [each["status"] for each in (await last_steps(call, path)).values()] == ["completed"] * 2 + expected


async def test_a_wait_hears_only_what_passes_its_filter(call):
    rule = {"type": "rule", "field": "event.plan", "operator": "eq", "value": "pro"}
    path = await create(call, step("paid", "wait_for_event", event_name="paid", filter_rule=rule), PAUSE)
    await send(call)
    for plan, expected in (("free", ["waiting", "pending"]), ("pro", ["completed", "waiting"])):
        await send(call, {"plan": plan}, "paid")
        assert [each["status"] for each in (await last_steps(call, path)).values()][1:] == expected


async def test_a_wait_hears_resends_email_events(call):
    mail = step("mail", "send_email", subject="Hi", text="Hi", **{"from": "a@example.com"})
    path = await create(call, mail, step("arrived", "wait_for_event", event_name="resend:email.delivered"))
    assert (await call("GET", path))["steps"][2]["config"] == {"event_name": "resend:email.delivered"}
    await send(call)
    assert (await last_steps(call, path))["arrived"]["output"]["received"]


async def test_skipped_runs_have_resends_reasons(call):
    path = await create(call, step("once", "skip_repeats", skip="always"), PAUSE)
    for _ in range(4):
        await send(call)
    assert await statuses(call, path, status="running,failed", limit=1) == [("running", None)]
    assert await statuses(call, path, status="skipped") == [("skipped", "skip_repeats")] * 3
    assert await statuses(call, path, status="completed") == []
    await call("DELETE", f"/contacts/{ADA}")
    assert (await statuses(call, path))[-1] == ("skipped", "contact_deleted")
    assert "completed" in (await call("GET", f"{path}/runs", status="complete", expect=422))["message"]


async def test_disabling_lets_runs_go_on_and_stopping_cancels_them(world, call):
    path, other = await create(call, PAUSE), await create(call, PAUSE, status="disabled")
    await world.send_together(*({"name": "go", "email": f"p{n}@example.org"} for n in range(102)))
    await call("PATCH", path, {"status": "disabled"})
    run_id = (await call("GET", f"{path}/runs", status="running"))["data"][0]["id"]
    await call("POST", f"{other}/runs/{run_id}/cancel", expect=404)
    for _ in range(2):
        await call("POST", f"{path}/runs/{run_id}/cancel")
    assert await statuses(call, path, status="cancelled") == [("cancelled", None)]
    await call("POST", f"{path}/stop")
    assert await world.statuses() == ["halted"] * 102


async def test_a_run_is_shown_with_the_version_that_it_started_on(call):
    path = await create(call, PAUSE)
    await send(call)
    changed = chain(PAUSE | {"key": "other"})
    await call("PATCH", path, {"steps": changed["steps"]}, expect=422)
    await call("PATCH", path, {}, expect=422)
    await call("PATCH", path, {"steps": changed["steps"], "connections": changed["connections"]})
    assert changed.items() <= (await call("GET", path)).items()
    assert list(await last_steps(call, path)) == ["start", "pause"]


async def test_a_name_in_use_replaces_nothing(world, call):
    await world.apply(START, PAUSE, name="flow")
    paths = [await create(call, name=name, status="disabled") for name in ("flow", "flow", "🎉")]
    assert [(await call("GET", path))["name"] for path in paths] == ["flow", "flow", "🎉"]
    native = await call("GET", "/automations/flow")
    assert native["steps"] == [START, PAUSE]
    assert [each["id"] for each in (await call("GET", "/automations", status="enabled"))["data"]] == [native["id"]]
    refusal = await call("PATCH", "/automations/flow", {"steps": [START], "connections": []}, expect=422)
    assert "ensue apply" in refusal["message"]
    copy = await call("POST", "/automations/flow/duplicate")
    assert (await call("GET", f"/automations/{copy['id']}"))["steps"] == [START, PAUSE]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (chain(step("x", "teleport")), "teleport"),
        (chain(PAUSE) | {"connections": []}, "'connections' is empty"),
        (chain(PAUSE) | {"connections": [{"from": "start", "to": "pase"}]}, "Did you mean 'pause'"),
        (chain(PAUSE, PAUSE), "Two steps"),
        (chain() | {"steps": [PAUSE]}, "trigger"),
        (chain(step("x", "delay", duration="soon")), "soon"),
        (chain(step("x", "condition", type="and", rules=[1])), "a rule is an object"),
        (chain(step("x", "contact_update", first_name={"var": "secrets"})), "'var'"),
        (chain(step("x", "send_email", template="hi")), "'template' is an object"),
        (chain(step("x", "send_email", template={"id": "hi"})), "no template"),
        (chain(step("x", "add_to_segment", segment_id="78261eea")), "no segment"),
        (chain(step("x", "wait_for_event", event_name="resend:email.received")), "no event"),
    ],
)
async def test_a_bad_automation_is_refused_with_its_cause(call, document, cause, caplog):
    refusal = await call("POST", "/automations", document, expect=422)
    assert (refusal["statusCode"], refusal["name"]) == (422, "validation_error") and cause in refusal["message"]
    assert (await call("GET", "/automations"))["data"] == []
    assert "ERROR" not in caplog.text


async def test_an_idempotency_key_counts_for_one_event_one_contact_and_a_day(world, call):
    await create(call)
    await send(call, key="k", expect=202)
    contact = await call("GET", f"/contacts/{ADA}")
    await call("POST", "/events/send", {"event": "go", "contact_id": contact["id"]}, key="k")
    await world.advance("23 hours")
    await send(call, key="k")
    assert len(await world.statuses()) == 1
    await send(call, email="bob@example.org", key="k")
    await world.advance("1 hour")
    await send(call, key="k")
    await send(call, key="k")
    assert len(await world.statuses()) == 3
    assert (await send(call, key="k" * 257, expect=400))["name"] == "invalid_idempotency_key"


async def test_an_event_must_fit_its_schema(world, call):
    await call("POST", "/events", {"name": "go", "schema": {"n": "number", "at": "date", "ok": "boolean"}})
    for payload in ({"n": "1"}, {"n": True}, {"at": "Monday"}, {"ok": 1}):
        assert next(iter(payload)) in (await send(call, payload, expect=422))["message"]
    await send(call, event="resend:email.opened", expect=422)
    await call("POST", "/events/send", {"event": "go"}, expect=422)
    await call("POST", "/events", {"name": "go"}, expect=422)
    assert await world.listed("/events") == []
    await send(call, {"n": 1.5, "at": "2027-03-01T09:00:00Z", "more": []})
