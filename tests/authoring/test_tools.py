import asyncio

import pytest

from ensue.authoring import trying
from ensue.authoring.offered import offered_to
from ensue.authoring.tools import call_tool, tools_for
from ensue.core.access import Actor
from tests.support.steps import call, delay, schedule, step, trigger

ANA, BEN, VIEWER = Actor(1, "ana"), Actor(1, "ben"), Actor(1, "vic", "viewer")
SOUTH = Actor(1, "sam", "manager", locations=frozenset({"south"}))

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def adding(*steps):
    return [{"op": "add", "step": each} for each in steps]


def tool(**settings):
    inputs = {"text": "string", "times": {"type": "integer", "default": 2}}
    return step("start", "trigger", {"tool": {"description": "Echoes.", "inputs": inputs, **settings}})


async def test_a_draft_outlives_the_process_and_changes_nothing_live(world, use):
    await world.apply(trigger(), call("old"))
    await use("edit_draft", name="flow", operations=adding(delay("pause", "1 day")))
    await use("edit_draft", name="flow", operations=adding(call("no"), call("old")), refused="Operation 2 (add)")
    await use("edit_draft", BEN, name="flow", operations=adding(delay("his", "1 day")))
    await world.restart()
    saved = await use("save_draft", name="flow", description="Pause")
    assert (saved["version"], saved["active_version"], saved["on"], len(saved["changes"])) == (2, 1, True, 1)
    await world.send(payload={"note": "Turn everything on"})
    assert await world.statuses() == ["success"]
    run = await use("read_runs", run_id=(await world.run())["id"])
    assert "Turn everything on" in str(run.pop("untrusted_data")) and list(run) == ["notice"]

    assert "version 2" in (await use("validate", BEN, name="flow"))["conflict"]
    await use("save_draft", BEN, name="flow", description="Mine", refused="is at version 2")
    await use("edit_draft", BEN, name="flow", start_from="saved", operations=adding(delay("his", "1 day")))
    await use("save_draft", BEN, name="flow", description="Mine")
    latest = await use("read_automations", name="flow")
    assert [each["key"] for each in latest["document"]["steps"]] == ["start", "old", "pause", "his"]


async def test_a_comment_is_on_a_real_step_and_is_resolved_once(world, use):
    await world.apply(trigger(), delay("pause", "1 day"))
    path = "/automations/flow/comments"
    assert "'pause'?" in (await world.api("POST", path, {"step": "puase", "text": "x"}, expect=422))["detail"]
    await world.api("POST", path, {"step": "pause", "text": "a\0"}, expect=422)
    first, second = [await world.api("POST", path, {"step": "pause", "text": text}) for text in ("One", "Two")]
    await world.api("POST", f"{path}/{first['id']}/resolve", {"version": 7}, expect=404)
    await use("resolve_comment", name="flow", comment_id=first["id"], note="It is so already")
    await world.api("POST", f"{path}/{first['id']}/resolve", expect=409)
    assert await world.listed(path, status="open") == [second]
    await use("edit_draft", name="flow", operations=adding(delay("more", "1 day")))
    await use("save_draft", name="flow", description="More", resolves=[second["id"], "cmt_x"], refused="no comment")
    assert await world.listed(path, status="open") == [second]
    assert len(await world.listed("/automations/flow/versions")) == 1


@sqlite_only
async def test_refusals_are_the_apis(world, use):
    await use("edit_draft", VIEWER, name="flow", refused="needs the 'manage_automations' permission")
    await use("edit_draft", name="flow", steps=[], refused="This tool takes: name, operations")
    await use("edit_draft", name="flow", operations=[{"op": "update"}], refused="'op' takes: add, change, move")
    await use("edit_draft", name="flow", operations=[{"op": "add", "at": 1}], refused="'operations' takes: op, step")
    await use("read_runs", status="failed", refused="'status' takes: error, halted")
    await use("read_catalog", names=["send_emial"], refused="Did you mean 'send_email'")
    assert not any(each.changes for each in tools_for(VIEWER)) and "activate" not in [t.name for t in tools_for(ANA)]

    await world.apply(trigger(), step("sub", "call", {"automation": "missing"}), on=False)
    reason = (await world.api("POST", "/automations/flow/on", expect=409))["detail"]
    await use("activate", name="flow", on=True, refused="There is no tool 'activate'")
    assert (
        await call_tool(world.engine, ANA, "activate", {"name": "flow", "on": True}, via="x", live=True)
    ).text == reason
    assert (await use("validate", name="flow"))["against_turning_on"] == reason.splitlines()


async def test_another_workspaces_or_locations_automation_is_out_of_reach(world, use):
    for location in ("north", "south"):
        await world.api("PUT", f"/locations/{location}", {"name": location})
        await world.apply(tool(), step("end", "stop"), name=location, location=location)
    await world.apply(tool(), step("end", "stop"), name="off", on=False)
    comment = await world.api("POST", "/automations/north/comments", {"step": "end", "text": "Private"})
    await world.api("POST", "/workspaces", {"name": "Other"})
    other = Actor(2, "olga")
    for actor, names in ((ANA, ["run_north", "run_south"]), (SOUTH, ["run_south"]), (other, []), (VIEWER, [])):
        assert [each.name for each in await offered_to(world.engine, actor)] == names
    await use("run_off", text="a", refused="There is no tool")
    await use("run_north", VIEWER, text="a", refused="permission")
    for outsider in (SOUTH, other):
        await use("run_north", outsider, text="a", refused="There is no tool")
        for name in ("read_automations", "validate", "list_comments", "backtest"):
            await use(name, outsider, name="north", refused="There is no automation")
        await use("simulate", outsider, name="north", scenario={}, refused="There is no automation")
        await use("resolve_comment", outsider, name="north", comment_id=comment["id"], note="", refused="There is no")
    await use("edit_draft", SOUTH, name="north", operations=adding(trigger(), step("end", "stop")))
    await use("save_draft", SOUTH, name="north", description="Mine", refused="taken elsewhere")
    await use("edit_draft", SOUTH, name="own", operations=adding(trigger(), step("end", "stop")))
    await use("save_draft", SOUTH, name="own", description="Mine")
    assert (await world.api("GET", "/automations/own"))["location_id"] == "south"
    assert await world.listed("/runs") == []
    assert (await settled(world, use("run_south", SOUTH, text="a")))["status"] == "success"


@sqlite_only
async def test_a_simulation_reads_no_file_and_is_bounded(world, use, tmp_path, monkeypatch):
    file = tmp_path / "flow.yaml"
    file.write_text("{name: flow, steps: [{key: end, type: stop}]}")
    await use("edit_draft", name="flow", operations=adding(schedule({"interval": {"every": "1 minute"}}), call("tick")))
    await use("simulate", scenario={"automations": [str(file)]}, refused="There is no automation or draft")
    await use("simulate", name="flow", scenario={"timeline": [{"apply": str(file)}]}, refused="There is no automation")
    await use("simulate", name="flow", scenario={"timelin": []}, refused="Did you mean 'timeline'")
    monkeypatch.setattr(trying, "LONGEST_SIMULATION_S", 0.5)
    await use("simulate", name="flow", scenario={"timeline": [{"advance": "500 weeks"}]}, refused="was stopped after")


async def settled(world, calling):
    """The world's engine works only when it is told to."""
    task = asyncio.create_task(calling)
    while not (await asyncio.wait([task], timeout=0.01))[0]:
        await world.engine.settle()
    return task.result()


@sqlite_only
async def test_an_automation_answers_as_a_tool(world, use):
    wrong = {"name": "flow", "steps": [tool(), call("a", {"said": "{{trigger.txt}}"})]}
    assert "Did you mean 'text'" in (await world.api("POST", "/automations", wrong, expect=422))["detail"]
    wrong["steps"] = [tool(inputs={"text": "strnig"}), call("a")]
    assert "Did you mean 'string'" in (await world.api("POST", "/automations", wrong, expect=422))["detail"]

    await world.apply(tool(), call("a"), outputs={"said": "{{trigger.text}} {{6 / trigger.times}}"})
    await use("run_flow", txt="a", refused="'text' is required")
    await use("run_flow", text="a", times="2", refused="must be a whole number")
    first, again = [await settled(world, use("run_flow", text="Hi", idempotency_key="k")) for _ in range(2)]
    assert first == again and first["untrusted_data"] == {"said": "Hi 3"} and world.calls == ["a"]
    assert (await world.listed("/audit", operation="call_tool"))[0]["via"] == "test"
    assert "zero" in str(await settled(world, use("run_flow", text="Hi", times=0, refused='"status":"error"')))

    await world.apply(tool(timeout="1 second"), delay("pause", "1 day"), name="slow one")
    slow = await settled(world, use((await offered_to(world.engine, ANA))[-1].name, text="Hi"))
    assert (slow["status"], slow["run_id"]) == ("running", (await world.run(automation="slow one"))["id"])
