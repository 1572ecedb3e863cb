"""Who makes a call on PostgreSQL: the process that found room for it, or the one that takes its job."""

import asyncio
from contextlib import contextmanager

import pytest

from ensue.store.dialect import StoreUnavailable
from tests.support.postgres import add_peer
from tests.support.steps import call, mail, trigger

on_postgres = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


async def sql(world, statement):
    return await world.engine.write(lambda tx: tx.connection.exec_driver_sql(statement).scalars().all())


async def jobs_handed_out(world):
    """Since the last `recover`. A job's end is logged later, so it could count after that."""
    return len(await sql(world, "SELECT job_id FROM pgqueuer_log WHERE entrypoint = 'ensue' AND status = 'queued'"))


@on_postgres
@pytest.mark.parametrize(("has_peer", "events", "jobs"), [(False, 3, 0), (True, 1, 0), (True, 3, 1)])
async def test_calls_are_handed_out_only_where_there_is_work_to_share(world, has_peer, events, jobs):
    await world.apply(trigger(), call("act"))
    if has_peer:
        add_peer(world.settings.database)
    await world.send_together(*[{"name": "go"}] * events)
    assert (world.calls, await jobs_handed_out(world)) == (["act"] * events, jobs)


@on_postgres
async def test_a_process_given_up_for_dead_hands_its_calls_out_until_it_stands_again(world):
    await world.apply(trigger(), call("act"))
    await sql(world, "DELETE FROM pgqueuer RETURNING id")
    await world.send()
    assert await jobs_handed_out(world) == 1
    await world.engine.write(world.engine._queue.recover)
    await world.send()
    assert (world.calls, await jobs_handed_out(world)) == (["act", "act"], 0)


@on_postgres
@pytest.mark.parametrize(("silent_for", "state"), [("20 seconds", "active"), ("40 seconds", "ready")])
async def test_a_peers_own_calls_are_taken_over_once_its_heartbeat_is_stale(world, silent_for, state):
    await world.apply(trigger(), call("act"))
    await world.send(settle=False)
    peer = add_peer(world.settings.database)
    await sql(world, f"UPDATE due SET state = 'active', job = '{peer}', ticket = 'theirs' RETURNING id")
    await sql(world, f"UPDATE pgqueuer SET heartbeat = now() - interval '{silent_for}' RETURNING id")
    await world.engine.write(world.engine._queue.recover)
    assert await sql(world, "SELECT state FROM due") == [state]


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("goes_through", [True, False])
async def test_a_claim_whose_commit_gets_no_answer_is_sent_once(world, mailserver, goes_through, times):
    await world.restart(smtp_url=mailserver.url)
    await world.apply(trigger(), mail("hello"))
    await world.send(email="ana@example.com", settle=False)
    database = world.engine.services.database
    write = database.write

    @contextmanager
    def unanswered():
        database.write = write
        with write() as tx:
            yield tx
            if not goes_through:
                raise StoreUnavailable("the line dropped before the commit")
        raise StoreUnavailable("the line dropped after the commit")

    for _ in range(times):
        database.write = unanswered
        with pytest.raises(StoreUnavailable):
            await world.engine.settle()
    assert not mailserver.messages
    await asyncio.wait_for(world.engine.settle(), 30)
    step = await world.step("hello")
    assert (len(mailserver.messages), step["status"], len(step["attempts"])) == (1, "success", 1)
