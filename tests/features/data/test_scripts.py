import asyncio
import subprocess
import sys
from decimal import Decimal

import pytest

from tests.support.steps import call, step, trigger


def script(code, name="code", **config):
    return step(name, "script", {"code": code, **config})


async def test_a_script_computes_exactly_and_its_code_is_no_template(world):
    code = """
from datetime import datetime
print("adding", len(inputs["prices"]))
outputs = {"total": sum(inputs["prices"]), "big": inputs["big"] + 1, "text": f"{{trigger.x}}"}
outputs["day"] = datetime.now().date()
"""
    read = ["{{code.outputs." + name + "}}" for name in ("total", "big", "text", "day")]
    await world.apply(trigger(), script(code, inputs="{{trigger.data}}"), call("tell", read))
    await world.send("go", {"data": {"prices": [Decimal("0.10"), Decimal("0.20")], "big": 10**30}})
    assert world.bodies == [[Decimal("0.30"), 10**30 + 1, "{trigger.x}", "2027-03-01"]]
    assert (await world.step("code"))["attempts"][0]["response"] == {"printed": "adding 2\n"}


async def test_each_limit_and_mistake_fails_the_step_for_good(world, tmp_path):
    (tmp_path / "note").write_text("private")
    cases = {
        "while True: pass": "time limit of 1 s",
        "import time\nwhile True: time.sleep(60)": "sleep limit of 1 s",
        "x = []\nwhile True: x.append('a' * 100_000 + str(len(x)))": "memory limit of 64 MB",
        "while True:\n try: print('x' * 1000)\n except BaseException: pass": "printed more than the limit",
        "outputs['x'] = 'a' * 2_000_000": "limit of 1 MB",
        f"open('{tmp_path}/note').read()": "PermissionError",
        "import socket": "ModuleNotFoundError",
        "x = 1\nx / 0": "line 2: ZeroDivisionError",
        "outputs = [1]": "must be a dict",
        "outputs['x'] = b'a'": "type bytes",
    }
    steps = [script(code, f"s{n}", max_seconds=1) | {"on_error": "continue"} for n, code in enumerate(cases)]
    await world.apply(trigger(), *steps)
    await world.send()
    records = {found["key"]: found for found in (await world.run())["steps"]}
    for number, cause in enumerate(cases.values()):
        [attempt] = records[f"s{number}"]["attempts"]
        assert cause in attempt["error"] and len(attempt["response"]["printed"]) <= 16 * 1024
    assert await world.statuses() == ["success"]


async def test_other_runs_and_their_scripts_finish_while_endless_ones_run(world):
    await world.apply(trigger("spin"), script("while True: pass", max_seconds=10), name="endless")
    await world.apply(trigger(), script("outputs['n'] = 1"), call("tell", "{{code.outputs.n}}"))
    world.engine.start()
    for name in ("spin", "spin", "spin", "go"):
        await world.send(name, settle=False)
    await world.receiver.until(1, timeout=60)
    while await world.statuses(automation="flow") != ["success"]:
        await asyncio.sleep(0)
    assert await world.statuses(automation="endless") == ["running"] * 3


@pytest.mark.parametrize(
    ("code", "cause"), [("x = 1\ny = (", "line 2"), ("if inputs:\n  return 1", "`outputs`"), ("{'a': 1}", "`outputs`")]
)
async def test_a_script_that_cannot_work_is_refused_when_applied(world, code, cause):
    document = {"name": "flow", "steps": [trigger(), script(code)]}
    assert cause in str(await world.api("POST", "/automations", document, expect=422))


def test_the_catalog_loads_no_sandbox():
    check = "import sys, ensue.assembly.features; sys.exit(bool({'pydantic_monty', 're2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
