import asyncio

from tests.support.steps import call, step, trigger


async def set_up(world, limit, *read):
    await world.apply(
        trigger("add"), step("add", "collector_add", {"bucket": "b", "item": "{{trigger.n}}"}), name="add"
    )
    take = step("take", "collector_take", {"bucket": "b", "limit": limit})
    await world.apply(trigger("take"), take, call("tell", list(read)), name="take")


async def test_items_come_out_in_order_and_once(world):
    await set_up(world, 2, "{{take.outputs.items}}", "{{take.outputs.remaining}}")
    for item in ("a", None, {"c": 1}):
        await world.send("add", {"n": item})
    assert await world.listed("/collectors") == [{"name": "b", "count": 3}]
    for name in ("take", "take", "take", "add", "take"):
        await world.send(name, {"n": "d"})
    assert world.bodies == [[["a", None], 1], [[{"c": 1}], 0], [[], 0], [["d"], 0]]


async def test_a_take_is_bounded_in_size(world):
    await set_up(world, 100, "{{take.outputs.count}}", "{{take.outputs.remaining}}")
    await world.send_together(*[{"name": "add", "payload": {"n": "x" * 250_000}}] * 6)
    await world.send("take")
    assert world.bodies == [[4, 2]]


async def test_two_processes_neither_lose_nor_repeat_an_item(worlds):
    await set_up(worlds[0], 3, "{{take.outputs.items}}")

    async def work(world, numbers):
        for number in numbers:
            await world.send("add", {"n": number}, settle=False)
            await world.send("take", settle=False)
        await world.engine.settle()

    await asyncio.gather(work(worlds[0], range(15)), work(worlds[1], range(15, 30)))
    while await worlds[0].listed("/collectors"):
        await worlds[0].send("take")
    assert sorted(number for [items] in worlds[0].bodies for number in items) == list(range(30))
