import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.steps import call, trigger

MB = 1024 * 1024


def nested(depth):
    return '{"name":"go","payload":' + '{"a":' * (depth - 1) + "1" + "}" * depth


BAD = {
    "broken": ('{"name": "go",\n "payload": {,}}', 400, "line 2"),
    "empty": ("", 400, "JSON"),
    "not an object": ("[]", 422, "must be an object"),
    "no name": ("{}", 422, "needs a 'name'"),
    "misspelt": ('{"name":"go","paylod":{}}', 422, "Did you mean 'payload'"),
    "payload": ('{"name":"go","payload":[]}', 422, "'payload' must be an object"),
    "email": ('{"name":"go","email":"ana at example"}', 422, "'email'"),
    "nul": ('{"name":"go","id":"a\\u0000"}', 422, "'id'"),
    "account": ('{"name":"go","payload":{"accountId":{}}}', 422, "payload.accountId"),
    "stranger": ('{"name":"go","contact_id":"nobody"}', 422, "no contact 'nobody'"),
    "deep": (nested(65), 400, "64"),
    "very deep": ("[" * 500_000, 400, "64"),
    "large": ('{"name":"go","payload":{"a":"' + "x" * MB + '"}}', 413, "1 MB"),
}


@pytest.mark.parametrize("case", BAD)
async def test_a_bad_event_is_refused_with_its_cause(world, case):
    content, status, cause = BAD[case]
    response = await world.http.post("/events", content=content)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert cause in response.json()["detail"]
    assert await world.listed("/events") == []


async def test_an_event_at_the_limits_is_taken_alone_or_in_a_batch(world):
    await world.apply(trigger(), call("act", "{{trigger.inputs}}"))
    assert (await world.http.post("/events", content=nested(64))).status_code == 202
    assert (await world.http.post("/events/batch", content=f"[{nested(64)}]")).status_code == 202
    await world.send("go", {"a": "x" * (MB - 100), "nul": "\0"})
    assert await world.statuses() == ["success"] * 3


async def test_a_body_of_unknown_length_is_cut_off_at_the_limit(world):
    async def endless():
        while True:
            yield b" " * 65536

    assert (await world.http.post("/events", content=endless())).status_code == 413


@pytest.mark.parametrize(
    ("last", "count", "status", "cause"),
    [
        ({"name": "go", "email": "nope"}, 2, 422, "Event 3 of the batch"),
        ({"name": "go", "contact_id": "nobody"}, 2, 422, "nobody"),
        ({"name": "go", "payload": {"a": "x" * MB}}, 2, 413, "1 MB"),
        ({"name": "go"}, 1000, 413, "1,000"),
    ],
    ids=["email", "stranger", "large", "many"],
)
async def test_a_batch_is_refused_whole(world, last, count, status, cause):
    good = [{"name": "go", "id": f"e{n}", "email": "ana@example.com"} for n in range(count)]
    assert cause in (await world.api("POST", "/events/batch", [*good, last], expect=status))["detail"]
    assert await world.listed("/events") == await world.listed("/contacts") == []
    assert not any(receipt["duplicate"] for receipt in await world.send_together(*good))


async def test_lists_page_by_cursor_and_filter(world):
    await world.apply(trigger(), call("act"))
    await world.send_together(*({"name": "go", "id": f"a/{n}", "payload": {"accountId": n % 2}} for n in range(7)))
    seen, query = [], {}
    while query is not None:
        page = await world.api("GET", "/runs", limit=3, status="success", **query)
        seen += [run["event_id"] for run in page["data"]]
        query = page["next"] and {"cursor": page["next"]}
    assert seen == [f"a/{n}" for n in reversed(range(7))]
    assert [event["id"] for event in await world.listed("/events", account="1")] == ["a/1", "a/3", "a/5"]
    assert (await world.api("GET", "/events/a%2F3"))["decisions"][0]["outcome"] == "started"
    for query in (
        {"cursor": "junk"},
        {"cursor": "WzFd"},
        {"status": "done"},
        {"limit": 0},
        {"stauts": "error"},
        {"account": "\0"},
    ):
        await world.api("GET", "/runs", expect=422, **query)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["accountId", "a", ""]), inner, max_size=2)
    ),
    max_leaves=4,
)
NAMES = st.sampled_from(
    ["name", "id", "email", "phone", "contact_id", "payload", "properties", "timezone", "account_id", "billing"]
)


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(fields=st.dictionaries(NAMES, VALUES, max_size=3))
async def test_no_body_makes_the_server_fail(world, fields):
    for path, valid in (("/events", {"name": "go"}), ("/contacts", {"email": "ana@example.com"})):
        assert (await world.http.post(path, content=json.dumps(valid | fields))).status_code < 500
