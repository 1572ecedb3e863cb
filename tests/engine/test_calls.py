import pytest

from tests.support.receiver import Answer
from tests.support.steps import call, delay, step, trigger


def calling(name, key="ask", **config):
    return step(key, "call", {"automation": name, **config})


async def test_a_subroutine_takes_inputs_parks_and_gives_outputs(world):
    world.receiver.answer("/quote", Answer(200, {"price": 42}))
    declared = {
        "inputs": {"sku": "string", "count": {"type": "integer", "default": 1}},
        "outputs": {"price": "{{quote.outputs.body.price}}"},
    }
    quote = call("quote", {"sku": "{{trigger.inputs.sku}}", "count": "{{inputs.count}}", "for": "{{contact.email}}"})
    await world.apply(delay("pause", "1 day"), quote, name="price", on=False, **declared)
    await world.apply(trigger(), calling("price", inputs={"sku": "seat"}), call("after", "{{ask.outputs.price}}"))
    await world.send(email="ana@example.com")
    await world.restart()
    await world.advance("1 day")
    assert world.bodies == [{"sku": "seat", "count": 1, "for": "ana@example.com"}, 42]
    assert await world.statuses() == ["success", "success"]


@pytest.mark.parametrize(
    ("inputs", "cause"), [({}, "'sku' is required"), ({"sku": 5}, "must be text"), ({"sku": "a", "skew": 1}, "skew")]
)
async def test_bad_inputs_fail_the_calling_step(world, inputs, cause):
    await world.apply(call("act"), name="sub", inputs={"sku": "string"})
    await world.apply(trigger(), calling("sub", inputs=inputs))
    await world.send()
    assert cause in (await world.run())["error"]["message"]


async def test_calls_stop_sixteen_deep(world):
    await world.apply(calling("again"), name="again")
    await world.apply(trigger(), calling("again"))
    await world.send()
    runs = await world.listed("/runs")
    assert [run["status"] for run in runs] == ["error"] * 17 and "16 calls deep" in runs[0]["error"]["message"]


async def test_a_call_that_is_not_waited_for_outlives_its_caller(world):
    await world.apply(delay("pause", "1 day"), call("late"), name="sub")
    await world.apply(trigger(), calling("sub", wait=False), call("early"))
    await world.send()
    assert await world.statuses() == ["success", "snoozed"]
    await world.advance("1 day")
    assert world.calls == ["early", "late"]


@pytest.mark.parametrize(
    ("answer", "calls", "status"), [(200, ["bad", "repair", "after"], "success"), (400, ["bad", "repair"], "error")]
)
async def test_an_error_handler_is_told_what_failed_and_decides_whether_the_run_goes_on(world, answer, calls, status):
    world.receiver.answer("/bad", 422)
    world.receiver.answer("/repair", answer)
    await world.apply(call("repair", {"step": "{{inputs.step}}", "status": "{{inputs.error.status}}"}), name="repair")
    await world.apply(trigger(), call("bad", on_error={"call": "repair"}), call("after"))
    await world.send()
    assert (world.calls, world.bodies[1]) == (calls, {"step": "bad", "status": 422})
    assert await world.statuses(automation="flow") == [status]


async def test_a_loop_of_calls_that_never_parks_still_ends(world):
    await world.apply(step("end", "stop"), name="sub")
    await world.apply(
        trigger(), step("loop", "do_until", {"max_iterations": 900}, steps=[calling("sub")]), call("after")
    )
    await world.send()
    assert (world.calls, await world.statuses(automation="sub")) == (["after"], ["success"] * 900)
