"""Three workers on one PostgreSQL, while they are killed and frozen and the database crashes."""

import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

import ensue
from tests.support.server import cluster, document, eventually
from tests.support.steps import call, delay, mail, step, trigger

HEARTBEAT_S = 3


def send_all(server, share):
    """As a careful sender would: again, with the same ids, until acknowledged."""

    def acknowledged(client, numbers):
        try:
            return client.send_batch(
                {"name": "go", "id": n, "email": f"c{n}@example.com", "payload": {"n": n}} for n in numbers
            )
        except ensue.ClientError as error:
            assert error.status in (None, 503)

    with server.client() as client:
        for start in share[::20]:
            eventually(lambda start=start: acknowledged(client, range(start, start + 20)), 120)


@pytest.mark.slow
def test_nothing_is_lost_stuck_or_done_twice(tmp_path, own_postgres, receiver, mailserver, full):
    count, body = 20_000 if full else 1000, {"n": "{{trigger.n}}"}
    steps = (
        call("first", body),
        mail("hello"),
        delay("pause", "1 second"),
        step("note", "send_event", {"name": "noted", "payload": body}),
        call("last", body),
    )
    settings = {"database_url": own_postgres.url(), "smtp_url": mailserver.url, "heartbeat_seconds": HEARTBEAT_S}
    with (
        cluster(tmp_path, ["serve", "worker", "worker", "worker"], **settings) as (api, *workers),
        ThreadPoolExecutor() as pool,
    ):
        with api.client() as client:
            client.apply(document(receiver, trigger(), *steps), on=True)

        def kill(*servers):
            for server in servers:
                server.kill()
            for server in servers:
                server.start()

        def freeze():
            workers[1].process.send_signal(signal.SIGSTOP)
            time.sleep(5 * HEARTBEAT_S)  # past its heartbeat, and past the time for which it may hold locks
            workers[1].process.send_signal(signal.SIGCONT)

        def crash_the_database():
            own_postgres.stop()
            own_postgres.start()

        mishaps = [lambda: kill(workers[0]), crash_the_database, lambda: kill(api), lambda: kill(*workers), freeze]
        size = count // len(mishaps)
        for start, mishap in zip(range(0, count, size), mishaps, strict=True):  # each in the thick of its share
            sending = pool.submit(send_all, api, range(start, start + size))
            middle = start + size // 3
            eventually(lambda middle=middle: any(r.json["n"] >= middle for r in receiver.requests[-200:]), 600)
            mishap()
            sending.result()
        eventually(
            lambda: own_postgres.query("SELECT count(*) FROM runs WHERE finished_at IS NOT NULL") == [(count,)], 1200
        )
        eventually(
            lambda: (
                own_postgres.query("SELECT count(*) FROM due")
                == own_postgres.query("SELECT count(*) FROM timers")
                == [(0,)]
            )
        )
        # The thawed worker has lost its connection, and is not ready until it has made another.
        eventually(lambda: all(server.get("/readyz").status_code == 200 for server in (api, *workers)))

    query = own_postgres.query
    assert query("SELECT status, count(*), count(DISTINCT event_id) FROM runs GROUP BY 1") == [
        ("success", count, count)
    ]
    # A step that completed twice would have been followed twice: by a second record, and a second event.
    assert query("SELECT count(*), max(number) FROM steps WHERE finished_at IS NOT NULL") == [(6 * count, 6)]
    assert query("SELECT count(*), count(DISTINCT payload) FROM events WHERE name = 'noted'") == [(count, count)]
    ids = defaultdict(set)
    for request in receiver.requests:
        ids[request.path, request.json["n"]].add(request.headers["webhook-id"])
    assert len(ids) == len(set().union(*ids.values())) == 2 * count
    delivered = Counter(message.recipients[0] for message in mailserver.messages)
    recorded = dict(query("SELECT content::json->>'to', status FROM messages"))
    undelivered = recorded.keys() - delivered.keys()
    assert max(delivered.values()) == 1 and len(recorded) == count
    assert {recorded[address] for address in undelivered} <= {"outcome_unknown"}
    unknown = Counter(recorded.values())["outcome_unknown"]
    print(f"\n{count} runs; {len(receiver.requests) - 2 * count} webhooks repeated with their ids;")
    print(f"{unknown} emails of unknown outcome, {len(undelivered)} of them not delivered; none delivered twice")
