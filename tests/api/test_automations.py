import jsonschema
import pytest

from tests.support.steps import call, mail, step, trigger, when

DOCUMENT = """\
name: flow
steps:
  - {key: start, type: trigger, config: {event_name: go}}
  - key: pause
    type: delay
    config:
      duration: %s
"""


async def versions(world):
    return [version["status"] for version in await world.listed("/automations/flow/versions")]


async def test_a_new_automation_starts_off_and_an_unchanged_one_makes_no_version(world):
    first = (await world.http.post("/automations", content=DOCUMENT % "1 day")).json()
    as_saved_on_windows = ("# a comment\n" + DOCUMENT % "1 day").replace("\n", "\r\n").encode("utf-8-sig")
    again = (await world.http.post("/automations", content=as_saved_on_windows)).json()
    assert (first["automation"]["on"], first["version"], first["changed"]) == (False, 1, True)
    assert (again["version"], again["changed"]) == (1, False)


async def test_a_draft_waits_for_activation_and_applying_leaves_the_switch_alone(world):
    await world.apply(trigger(), call("one"))
    await world.api("POST", "/automations", {"name": "flow", "steps": [trigger(), call("two")]}, draft=True)
    await world.send()
    assert await versions(world) == ["active", "draft"]
    assert (await world.apply(trigger(), call("two"), on=False))["automation"]["on"] is True
    await world.send()
    assert await versions(world) == ["inactive", "active"]
    await world.api("POST", "/automations/flow/versions/1/activate")
    await world.send()
    assert world.calls == ["one", "two", "one"]


async def test_an_archived_automation_is_reached_by_nothing_and_comes_back_off(world):
    await world.apply(trigger(), call("act"))
    await world.api("POST", "/automations/flow/archive")
    await world.send()
    await world.api("POST", "/automations/flow/on", expect=409)
    await world.apply(trigger(), call("act"), on=False)
    await world.send()
    assert await world.outcomes() == ["automation_off"]


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (DOCUMENT % "{{trigger.wait}}", 422, "flow.yaml:7"),
        (DOCUMENT % "11 years", 422, "10 years"),
        (DOCUMENT.replace("delay", "dely") % "1 day", 422, "Did you mean 'delay'"),
        (DOCUMENT % "[", 422, "flow.yaml"),
        ("#" * (2 * 1024 * 1024 + 1), 413, "2 MB"),
    ],
    ids=["unquoted", "limit", "misspelt", "broken", "large"],
)
async def test_a_bad_document_is_refused_with_its_place_and_nothing_is_stored(world, content, status, cause):
    response = await world.http.post("/automations", content=content, params={"file": "flow.yaml", "on": True})
    assert response.status_code == status and cause in response.json()["detail"]
    assert await world.listed("/automations") == []


async def test_an_unknown_name_gets_the_nearest_one(world):
    await world.apply(trigger(), name="dunning")
    assert "Did you mean 'dunning'" in (await world.api("GET", "/runs", automation="duning", expect=404))["detail"]


async def test_answers_fit_the_openapi_document(world):
    await world.apply(trigger(), call("act"))
    await world.send(id="e1", email="ana@example.com")
    document = await world.api("GET", "/openapi.json")
    run_id = (await world.run())["id"]
    for path in ("/runs", "/runs/{run_id}", "/events", "/decisions", "/automations", "/contacts", "/keys"):
        schema = document["paths"]["/api/v1" + path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema.validate(
            await world.api("GET", path.format(run_id=run_id)), {**schema, "components": document["components"]}
        )


async def test_versions_are_described_compared_and_reverted(world):
    old = [trigger(), call("a"), when("check", "true", [call("b")]), call("c"), call("gone")]
    new = [trigger(), call("added"), call("a", {"n": 1}), when("check", "true", [call("b"), call("c")])]
    for steps, description in ((old, "First"), (new, "Second")):
        await world.api("POST", "/automations", {"name": "flow", "steps": steps}, description=description, on=True)
    changes = (await world.api("GET", "/automations/flow/versions/1/changes"))["data"]
    assert [(change["kind"], change["step"], change["field"]) for change in changes] == [
        ("removed", "gone", None),
        ("added", "added", None),
        ("added", "a", "config.body.n"),
        ("moved", "c", None),
    ]
    await world.api("POST", "/automations/flow/versions/1/revert")
    descriptions = [version["description"] for version in await world.listed("/automations/flow/versions")]
    assert descriptions == ["First", "Second", "Revert to version 1"]
    assert (await world.api("GET", "/automations/flow/versions/1/changes", to=3))["data"] == []


async def test_turning_on_is_refused_with_every_reason(world):
    await world.apply(call("inner", config={"connection": "crm"}), name="sub", on=False)
    steps = (
        trigger(),
        mail("hello", subject=" "),
        step("sub", "call", {"automation": "sub"}, on_error={"call": "nobody"}),
    )
    await world.apply(*steps, on=False)
    reasons = (await world.api("POST", "/automations/flow/on", expect=409))["detail"].splitlines()[1:]
    assert reasons == [
        "step 'hello': the required setting 'subject' has no value",
        "step 'sub': there is no active automation named 'nobody' to call",
        "step 'inner' of 'sub': there is no http connection named 'crm'",
    ]


async def test_a_version_that_could_not_be_turned_on_does_not_replace_one_that_is_on(world):
    await world.apply(trigger(), call("act"))
    await world.api(
        "POST",
        "/automations",
        {"name": "flow", "steps": [trigger(), call("act", config={"connection": "x"})]},
        expect=409,
    )
    assert await versions(world) == ["active"]


async def test_a_draft_may_lack_a_required_setting_but_cannot_go_live(world):
    await world.api(
        "POST", "/automations", {"name": "flow", "steps": [trigger(), step("act", "send_webhook")]}, draft=True
    )
    assert "'url' is required" in (await world.api("POST", "/automations/flow/on", expect=409))["detail"]
    await world.api("POST", "/automations/flow/versions/1/activate", expect=422)
    await world.api("POST", "/automations/flow/test", expect=422)
