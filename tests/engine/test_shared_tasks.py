import asyncio

from ensue.core.errors import Invalid
from ensue.store.tables import Counter


async def test_only_tasks_that_say_so_share_a_transaction(world):
    world.engine.start()
    tasks = (world.engine.operate(lambda cycle: cycle, shares=shares) for shares in (True, False, False, True))
    first, alone, also_alone, last = await asyncio.gather(*tasks)
    assert first is last and len({first, alone, also_alone}) == 3


async def test_a_shared_task_that_fails_undoes_only_itself(world):
    world.engine.start()

    async def store(name):
        def task(cycle):
            cycle.tx.insert([Counter(name, 1)])
            if name == "c":
                raise Invalid("refused")
            return name

        return await world.engine.operate(task, shares=True)

    answers = await asyncio.gather(*map(store, "abcde"), return_exceptions=True)
    assert list(map(str, answers)) == ["a", "b", "refused", "d", "e"]
    stored = await world.engine.read(lambda tx: tx.fetch(Counter, [(name,) for name in "abcde"]))
    assert sorted(row.name for row in stored) == ["a", "b", "d", "e"]
