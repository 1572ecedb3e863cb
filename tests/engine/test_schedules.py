from tests.support.steps import call, schedule

HOURLY = {"interval": {"every": {"duration": 1, "unit": "hours"}}}
DAILY = {"calendar": {"hour": [{"start": 9}]}}


async def test_a_schedule_fires_in_its_zone_and_only_while_on(world):
    await world.apply(schedule(DAILY, timezone="America/New_York"), call("tick", "{{trigger.scheduledAt}}"))
    await world.advance("2 days")
    await world.api("POST", "/automations/flow/off")
    await world.advance("12 days")
    await world.api("POST", "/automations/flow/on")
    await world.advance("1 day")
    assert world.bodies == ["2027-03-01T14:00:00Z", "2027-03-02T14:00:00Z", "2027-03-15T13:00:00Z"]
    assert await world.statuses() == ["success"] * 3


async def test_after_downtime_only_the_latest_occurrence_runs(world):
    await world.apply(schedule(HOURLY), call("tick", "{{trigger.scheduledAt}}"))
    await world.restart(downtime="3 hours 59 minutes")
    await world.engine.settle()
    assert (world.bodies, await world.statuses()) == (["2027-03-01T12:00:00Z"], ["missed", "missed", "success"])


async def test_an_occurrence_an_hour_late_is_missed_and_the_next_one_runs(world):
    await world.apply(schedule(DAILY), call("tick"))
    await world.restart(downtime="25 hours")
    await world.advance("1 day")
    assert (world.times, await world.statuses()) == (["03-03T09:00:00"], ["missed", "success"])


async def test_a_long_downtime_is_caught_up_in_parts(world):
    await world.apply(
        schedule({"interval": {"every": {"duration": 1, "unit": "seconds"}}}), call("tick", "{{trigger.scheduledAt}}")
    )
    await world.restart(downtime="1 hour")
    await world.engine.settle()
    assert world.bodies == ["2027-03-01T10:00:00Z"]


async def test_a_new_version_takes_over_the_schedule_without_losing_a_due_occurrence(world):
    await world.apply(schedule(HOURLY), call("old"))
    await world.restart(downtime="61 minutes")
    await world.apply(schedule(HOURLY), call("new"))
    await world.engine.settle()
    await world.apply(schedule(DAILY), call("daily"))
    await world.advance("1 day")
    assert list(zip(world.calls, world.times, strict=True)) == [("new", "03-01T10:01:00"), ("daily", "03-02T09:00:00")]


async def test_a_schedules_condition_leaves_decisions(world):
    await world.apply(schedule(HOURLY, condition="now().Hour() == 11"), call("tick"))
    await world.advance("3 hours")
    assert await world.outcomes() == ["condition_not_met", "started", "condition_not_met"]
