from collections import Counter

from tests.support.steps import call, mail, step, trigger


def people(name, numbers, **payload):
    return [{"name": name, "email": f"c{n}@example.com", "payload": {"n": n, **payload}} for n in numbers]


def split(**config):
    return step("test", "split", config, a=[call("a", "{{trigger.n}}")], b=[call("b", "{{trigger.n}}")])


async def test_a_split_follows_its_weights_sticks_when_they_change_and_counts_each_conversion_once(world):
    await world.apply(trigger(), split(weights={"a": 3, "b": 1}, goal="bought", within="2 days"))
    await world.send_together(*people("go", range(400)))
    first = dict(zip(world.bodies, world.calls, strict=True))
    assert 250 < Counter(first.values())["a"] < 350  # six standard deviations
    world.receiver.requests.clear()
    await world.apply(trigger(), split(weights={"a": 1, "b": 99}, goal="bought"))
    await world.send_together(*people("go", range(50)))
    assert dict(zip(world.bodies, world.calls, strict=True)).items() <= first.items()

    await world.send_together(*people("bought", [*range(20), 3, 999]))
    await world.advance("3 days")
    await world.send_together(*people("bought", range(20, 40)))
    results = (await world.api("GET", "/automations/flow/splits"))["data"]
    assert {row["variant"]: row["subjects"] for row in results} == Counter(first.values())
    assert Counter({row["variant"]: row["converted"] for row in results}) == Counter(first[n] for n in range(20))


async def test_a_variant_that_is_taken_out_of_use_gets_nobody(world):
    for weights in ({"a": 1, "b": 0}, {"a": 0, "b": 1}, {"a": 99, "b": 1}):
        await world.apply(trigger(), split(weights=weights))
        await world.send_together(*people("go", [1]))
    assert world.calls == ["a", "b", "b"]


async def test_simultaneous_events_give_one_email_a_person(world):
    summary = mail("summary", subject="{{batch.outputs.count}}", text="Of {{map(batch.outputs.items, .k)}}")
    await world.apply(trigger(), step("batch", "digest", {"window": "1 hour"}), summary)
    await world.send_together(*(event for k in range(20) for event in people("go", [1, 2][: 1 + (k < 3)], k=k)))
    await world.restart()
    await world.advance("1 hour")
    messages = await world.listed("/messages")
    assert [(m["to"][:2], m["subject"]) for m in messages] == [("c1", "20"), ("c2", "3")]
    assert (messages[1]["text"], set(await world.statuses())) == ("Of [0,1,2]", {"success"})


async def test_a_window_runs_from_the_first_arrival_and_keys_are_apart(world):
    batch = step("batch", "digest", {"window": "1 hour", "key": "{{trigger.key}}", "item": "{{trigger.k}}"})
    await world.apply(trigger(), batch, call("act", "{{batch.outputs.items}}"))
    for k, key in enumerate("xxyxx"):
        await world.send_together(*people("go", [1], k=k, key=key))
        await world.advance("20 minutes")
    await world.advance("1 day")
    assert list(zip(world.bodies, (time[6:11] for time in world.times), strict=True)) == [
        ([0, 1], "10:00"),
        ([2], "10:40"),
        ([3, 4], "11:00"),
    ]


async def test_ending_the_first_run_loses_only_its_own_item(world):
    steps = (
        trigger(),
        step("batch", "digest", {"window": "1 hour", "item": "{{trigger.k}}"}),
        call("act", "{{batch.outputs.items}}"),
    )
    await world.apply(*steps, exit_on=[{"event_name": "read", "match": "k"}])
    await world.send_together(*(event for k in range(3) for event in people("go", [1], k=k)))
    await world.send_together(*people("read", [1], k=0))
    await world.advance("1 hour")
    assert world.bodies == [[1, 2]]


async def test_past_its_limit_a_digest_becomes_two(world, monkeypatch):
    monkeypatch.setattr("ensue.engine.digests.MAX_ITEMS", 4)
    await world.apply(trigger(), step("batch", "digest", {"window": "1 hour"}), call("act", "{{batch.outputs.count}}"))
    await world.send_together(*people("go", [1] * 6))
    await world.advance("1 hour")
    assert world.bodies == [4, 2]
