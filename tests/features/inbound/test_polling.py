from urllib.parse import unquote

import pytest
from sqlalchemy import select

from ensue.definition.source import Source
from ensue.features.inbound.tables import PolledRecord
from ensue.simulate.simulation import simulate
from tests.features.inbound.support import payloads, starts
from tests.support.receiver import Answer
from tests.support.steps import RECEIVER, call, step

NOTHING = step("done", "stop")


def serve(world, *answers, path="/list"):
    world.receiver.answer(path, *(each if isinstance(each, int | Answer) else Answer(body=each) for each in answers))


def ids(*numbers):
    return [{"id": number} for number in numbers]


def queries(world):
    return [unquote(request.query) for request in world.receiver.requests]


async def polling(world, then=NOTHING, on=True, **settings):
    await world.apply(starts("poll", {"url": RECEIVER + "/list", **settings}), then, on=on)
    await world.engine.settle()


async def state(world):
    return (await world.api("GET", "/automations/flow/triggers"))["data"][0]["poll"]


async def test_the_first_poll_is_a_baseline_and_each_later_record_runs_and_fails_by_itself(world):
    serve(world, ids(1), [{"id": 1, "edited": True}, {"id": 2}, {"id": "3", "name": "c", "email": "c@example.com"}])
    await polling(world, call("act", {"name": "{{trigger.name}}"}), email="email")
    await world.advance("14 minutes")
    assert world.calls == ["list"] and await payloads(world) == []
    await world.advance("16 minutes")
    assert await world.statuses() == ["error", "success"] and world.calls == ["list", "list", "act", "list"]
    assert await world.statuses(contact="c@example.com") == ["success"]
    assert (await state(world))["next_at"] == "2027-03-01T09:45:00Z"


async def test_it_polls_only_while_on_and_catches_up_at_turn_on(world):
    serve(world, ids(1), ids(1, 2))
    await polling(world, on=False)
    await world.advance("1 hour")
    assert not world.calls
    for switch in ("on", "on", "off"):
        await world.api("POST", f"/automations/flow/{switch}")
        await world.engine.settle()
    await world.advance("1 hour")
    assert world.calls == ["list"] and (await state(world))["next_at"] is None
    await world.api("POST", "/automations/flow/on")
    assert await payloads(world) == ids(2)


async def test_there_and_back_is_two_changes_and_the_order_of_keys_is_none(world):
    a, b = {"id": 1, "v": "a"}, {"id": 1, "v": "b"}
    serve(world, [a], [{"v": "a", "id": 1}], [b], [a], [b])
    await polling(world, detect="changed")
    await world.advance("2 hours")
    assert await payloads(world) == [b, a, b]


async def test_a_reset_or_a_new_subject_takes_a_new_baseline_but_a_new_interval_does_not(world):
    serve(world, ids(1), ids(1, 2), ids(1, 2, 3), ids(3, 4), ids(4, 5))
    await polling(world)
    await world.api("POST", "/automations/flow/triggers/start/reset")
    await world.engine.settle()
    await polling(world, url=RECEIVER + "/list?all=1")
    await polling(world, url=RECEIVER + "/list?all=1", every="1 hour")
    assert await payloads(world) == ids(4)
    assert len(await world.engine.read(lambda tx: tx.select(PolledRecord, select(PolledRecord.table)))) == 4
    await world.api("POST", "/automations/flow/triggers/done/reset", expect=404)


PAGINGS = {
    "next_url": ({"path": "next"}, {"next": "/list?p=2"}, ["a=1", "p=2"]),
    "link_header": ({}, {}, ["a=1", "p=1,2"]),
    "cursor": ({"path": "next", "parameter": "after"}, {"next": "x&y"}, ["a=1", "a=1&after=x&y"]),
    "page": ({"parameter": "page", "first": 0, "more": "more"}, {}, ["a=1&page=0", "a=1&page=1"]),
}


@pytest.mark.parametrize("kind", PAGINGS)
async def test_every_page_is_read(world, kind):
    paging, onward, asked = PAGINGS[kind]
    link = {"link": '</list?p=9>; rel="last", </list?p=1,2>; rel="next"'}
    first = Answer(body={"data": ids(1), **onward}, headers=link)
    serve(world, first, {"data": ids(2), "more": False}, first, {"data": ids(2, 3), "more": False})
    await polling(world, url=RECEIVER + "/list?a=1", items="data", paging={"type": kind, **paging})
    await world.advance("15 minutes")
    assert queries(world) == asked * 2 and await payloads(world) == ids(3)


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ([{"data": ids(n), "next": "/list?p=2"} for n in range(2)], "loop"),
        ([{"data": ids(1), "next": f"/list?p={n}"} for n in range(2)], "loop"),
        ([{"data": ids(n), "next": f"/list?p={n}"} for n in range(3)], "max_pages"),
        ([{"data": [], "next": "https://elsewhere.invalid/list"}], "another server"),
        ([{"results": []}], "nothing at 'data'"),
        (["<html>"], "cannot be read"),
        ([" " * (10 * 2**20 + 1)], "10 MB"),
    ],
)
async def test_a_poll_that_cannot_end_well_is_stopped_with_the_reason(world, answers, reason):
    serve(world, *answers)
    await polling(world, items="data", paging={"type": "next_url", "path": "next"}, max_pages=3)
    found = await state(world)
    assert reason in found["error"] and not found["has_baseline"] and len(world.calls) == len(answers)


async def test_the_cursor_moves_only_after_the_last_page_and_a_fault_resumes_at_its_page(world):
    early, late = {"id": 1, "at": "2027-03-01T10:00:00+02:00"}, {"id": 2, "at": "2027-03-01T09:00:00Z"}
    serve(world, [], [late], 503, [early], [])
    cursor = {"parameter": "since", "from_record": "at", "start": "2027"}
    await polling(world, cursor=cursor, paging={"type": "page", "parameter": "p"})
    await world.advance("15 minutes")
    assert (await state(world))["cursor"] is None
    await world.advance("16 minutes")
    assert queries(world) == [*(f"since=2027&p={n}" for n in (1, 1, 2, 2, 3)), "since=2027-03-01T09:00:00Z&p=1"]
    assert await payloads(world) == [late, early]


@pytest.mark.parametrize(("source", "sent"), [({"from_response": "sync"}, "t1"), ({}, "2027-03-01T09:00:00Z")])
async def test_a_cursor_may_be_a_token_or_the_time_of_the_last_poll(world, source, sent):
    serve(world, {"data": None, "sync": "t1"})
    await polling(world, items="data", cursor={"parameter": "since", **source})
    await world.advance("15 minutes")
    assert queries(world) == ["", f"since={sent}"]


async def test_a_crash_between_pages_neither_loses_nor_repeats_a_record(world):
    serve(world, [], ids(1), 503, ids(1, 2), ids(1, 2), [])
    await polling(world, paging={"type": "page", "parameter": "p"})
    await world.advance("15 minutes")
    world.clock.instant += 60_000
    await world.cut_short(world.receiver, 4)
    await world.advance("5 minutes")
    assert await payloads(world) == ids(1, 2) and queries(world)[3:] == ["p=2", "p=2", "p=3"]


async def test_a_bad_record_is_reported_and_the_rest_go_on(world):
    serve(world, [], [{"name": "a"}, 5, {"id": 1, "text": "x" * 2**20}, {"id": 2, "email": "no"}, {"id": 3}])
    await polling(world, email="email")
    await world.advance("30 minutes")
    reasons = [entry["reason"] for entry in (await state(world))["skipped"]]
    assert all(part in reason for part, reason in zip(("no id", "no id", "1 MB", "email"), reasons, strict=True))
    assert await payloads(world) == ids(3)


async def test_faults_back_off_heed_retry_after_and_are_shown(world):
    serve(world, 500, 500, Answer(429, headers={"retry-after": "3600"}), [])
    await polling(world)
    seen = []
    for wait in ("1 minute", "2 minutes", "1 hour", "0 seconds"):
        found = await state(world)
        seen.append((found["failures"], found["next_at"][11:16], found["error"] and found["error"][20:23]))
        await world.advance(wait)
    assert seen == [(1, "09:01", "500"), (2, "09:03", "500"), (3, "10:03", "429"), (0, "10:18", None)]


async def test_a_401_breaks_the_connection_and_polling_goes_on_once_it_is_mended(world):
    async def save(token):
        await world.api(
            "PUT", "/connections/shop", {"kind": "http", "settings": {"base_url": RECEIVER, "token": token}}
        )

    serve(world, [], 401, ids(1))
    await save("stale")
    await polling(world, connection="shop", headers={"X-Version": 2})
    await world.advance("2 hours")
    assert len(world.calls) == 2 and "401" in (await world.listed("/connections"))[0]["broken"]
    assert "broken" in (await state(world))["error"]
    await save("fresh")
    await world.advance("15 minutes")
    headers = world.receiver.requests[-1].headers
    assert (headers["authorization"], headers["x-version"], await payloads(world)) == ("Bearer fresh", "2", ids(1))


def test_a_scenarios_responses_answer_a_poll():
    url = "https://example.com/orders"
    scenario = {
        "automations": [{"name": "flow", "steps": [starts("poll", {"url": url}), NOTHING]}],
        "start": "2027-03-01T09:00:00Z",
        "responses": {url: [{"body": ids(1)}, {"body": ids(1, 2, 3)}]},
        "timeline": [{"advance": "1 hour"}],
    }
    report = simulate(Source.of(scenario))
    assert len(report.runs) == 2
