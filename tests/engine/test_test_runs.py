import pytest

from tests.support.steps import call, delay, mail, step, trigger, wait, when


async def trial(world, expect=None, **options):
    started = await world.api("POST", "/automations/flow/test", options, expect=expect)
    await world.engine.settle()
    return started if expect else await world.api("GET", f"/runs/{started['id']}")


def keys(run):
    return [step["key"] for step in run["steps"]][1:]


async def test_a_test_run_of_a_draft_sends_and_changes_nothing(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    await world.apply(call("inner"), name="sub")
    steps = (
        mail("hello", subject="Hi {{contact.email}}"),
        delay("pause", "3 days"),
        step("emit", "send_event", {"name": "x"}),
        step("sub", "call", {"automation": "sub"}),
    )
    await world.api("POST", "/automations", {"name": "flow", "steps": [trigger(once_per="email"), *steps]}, draft=True)
    run = await trial(world, email="ana@example.com")
    assert (run["status"], run["test"], run["tasks"], keys(run)) == (
        "success",
        True,
        2,
        ["hello", "pause", "emit", "sub"],
    )
    assert run["steps"][1]["attempts"][0]["request"]["subject"] == "Hi ana@example.com"
    assert not world.calls and not mailserver.messages
    assert [await world.listed(path) for path in ("/contacts", "/events", "/decisions", "/messages")] == [[]] * 4


async def test_real_effects_are_made_when_asked_for_while_the_automation_stays_off(world):
    await world.apply(trigger(), call("act", "{{trigger.n}}"), on=False)
    await trial(world, payload={"n": 1}, real=True)
    assert (world.bodies, (await world.api("GET", "/automations/flow"))["on"]) == ([1], False)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "lookup big no paid chase ok"),
        ({"force": {"big": "then", "paid": "received", "ok": "approved"}}, "lookup big yes paid thanks ok refund"),
        ({"outputs": {"lookup": {"body": {"n": 500}}, "paid": {"payload": {"n": 1}}}}, "lookup big yes paid thanks ok"),
    ],
)
async def test_branches_can_be_forced_and_outputs_assumed(world, options, expected):
    big = when("big", "lookup.outputs.body.n > 100", [call("yes")], [call("no")])
    steps = (
        call("lookup"),
        big,
        wait("paid", "paid", [call("thanks")], [call("chase")]),
        step("ok", "wait_for_approval", {"title": "?"}),
    )
    await world.apply(trigger(), *steps, call("refund"))
    assert keys(await trial(world, **options)) == expected.split()


async def test_a_graphs_path_can_be_forced_and_a_wrong_choice_is_named(world):
    links = [
        {"from": "start", "to": "split"},
        {"from": "split", "to": "rare", "condition": "false"},
        {"from": "split", "to": "usual"},
    ]
    await world.apply(trigger(), step("split", "condition"), call("rare"), call("usual"), connections=links)
    assert keys(await trial(world, force={"split": "rare"})) == ["split", "rare"]
    assert "rare, usual" in (await trial(world, expect=422, force={"split": "then"}))["detail"]
    assert "Did you mean 'split'" in (await trial(world, expect=422, force={"splt": "rare"}))["detail"]


async def test_a_subroutine_is_tested_with_checked_inputs(world):
    await world.apply(delay("pause", "1 day"), inputs={"n": "integer"}, outputs={"next": "{{inputs.n + 1}}"})
    assert (await trial(world, payload={"n": 1}))["output"] == {"next": 2}
    assert "'n' is required" in (await trial(world, expect=422))["detail"]


async def test_a_test_run_shares_no_latch_and_its_polling_ends(world):
    await world.apply(delay("pause", "{{inputs.wait}}"), name="sub")
    launch = step(
        "go",
        "call",
        {"automation": "sub", "inputs": {"wait": "{{trigger.wait}}"}, "latch": "l", "latch_scope": "automation"},
    )
    join = step("join", "wait_for_latch", {"latch": "l", "scope": "automation"})
    await world.apply(
        trigger(),
        launch,
        join,
        step("loop", "do_until", {"source": call("poll"), "until": "status == 200", "interval": "1 day"}),
    )
    await world.send("go", {"wait": "1 hour"})
    assert (await trial(world, payload={"wait": "nonsense"}))["status"] == "error"
    assert (await trial(world, payload={"wait": "1 hour"}))["tasks"] == 25
    await world.advance("1 hour")
    assert world.calls == ["poll"]
