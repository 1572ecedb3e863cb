import json

import pytest

from ensue.resend.moving.account import Account, AccountError
from tests.resend.fake import KEY, FakeResend
from tests.support.server import run_command

ADA, BOB = "ada@example.org", "bob@example.org"
START = {"key": "start", "type": "trigger", "config": {"event_name": "signed.up"}}
TOPIC = {"id": "t-1", "name": "News", "default_subscription": "opt_in", "visibility": "public"}
TEMPLATE = {"id": "m-1", "name": "Hi", "alias": "hi", "from": "a@example.com", "subject": "Hi", "html": "<p>Hi</p>"}


def automation(number, *steps):
    connections = [{"from": a["key"], "to": b["key"]} for a, b in zip((START, *steps), steps, strict=False)]
    graph = {"steps": [START, *steps], "connections": connections}
    return {"object": "automation", "id": f"a-{number}", "name": f"Flow {number}", "status": "enabled", **graph}


@pytest.fixture
def fake():
    ada = {"id": "c-ada", "email": ADA, "first_name": "Ada", "last_name": None, "unsubscribed": False}
    ada["properties"] = {"zip": {"value": "02134", "type": "string"}}
    crowd = [{"id": f"c-{n}", "email": f"p{n}@example.org", "unsubscribed": False} for n in range(101)]
    join = {"key": "join", "type": "add_to_segment", "config": {"segment_id": "s-1"}}
    mail = {"key": "mail", "type": "send_email", "config": {"template": {"id": "m-1"}}}
    lists = {
        "/suppressions": [{"id": "x-1", "email": "gone@example.org", "origin": "bounce", "source_id": None}],
        "/contacts": [ada, *crowd, {"id": "c-bob", "email": BOB, "unsubscribed": True}],
        "/contacts/c-ada/topics": [{"id": "t-1", "name": "News", "subscription": "opt_out"}],
        "/contact-properties": [{"id": "p-1", "key": "zip", "type": "string", "fallback_value": None}],
        "/topics": [TOPIC],
        "/segments": [{"id": "s-2", "name": "VIP"}, {"id": "s-1", "name": "VIP"}],
        "/segments/s-1/contacts": [ada, *crowd],
        "/segments/s-2/contacts": [],
        "/events": [{"id": "e-1", "name": "signed.up", "schema": {"seats": "number"}}],
        "/templates": [TEMPLATE | {"status": "published", "reply_to": None, "variables": []}],
        "/automations": [automation(2, join, mail), automation(1, {"key": "x", "type": "teleport", "config": {}})],
    }
    with FakeResend(lists) as fake:
        yield fake


def move(server, fake, *options, key=KEY):
    env = server.env | {"ENSUE_URL": server.url, "RESEND_API_URL": fake.url, "RESEND_API_KEY": key}
    return run_command(env, "import", "resend", *options)


def test_an_account_is_copied_and_a_second_run_changes_nothing(server, fake):
    def get(path):
        return server.get(f"/resend{path}").json()

    watcher = [
        {"key": name, "type": "trigger", "config": {"event_name": f"contact.{name}"}}
        for name in ("created", "segment_added", "topic_changed")
    ]
    server.client().apply({"name": "watcher", "steps": [*watcher, {"key": "end", "type": "stop"}]}, on=True)
    fake.failures["/contacts"] = [429, 429]
    first = move(server, fake, "--json")
    report = json.loads(first.stdout)
    ones = dict.fromkeys(("suppressions", "opt-outs", "topics", "properties", "events", "templates", "automations"), 1)
    assert report["copied"] == ones | {"contacts": 102, "segments": 2, "members": 102}
    [problem] = report["problems"]
    assert first.returncode == 1 and problem["name"] == "Flow 1" and "teleport" in problem["message"]
    assert fake.paths[:2] == ["/suppressions", "/contacts"]

    assert get("/suppressions/gone@example.org")["origin"] == "bounce" and get(f"/contacts/{BOB}")["unsubscribed"]
    assert get("/contacts/c-ada")["properties"] == {"zip": {"value": "02134", "type": "string"}}
    assert get(f"/contacts/{ADA}/topics")["data"][0]["subscription"] == "opt_out"
    assert len(get("/segments/s-1/contacts")["data"]) == 102 and get("/segments/s-2")["name"] == "VIP-2"
    flow, template = get("/automations/a-2"), get("/templates/hi")
    assert flow["status"] == "disabled" and template["status"] == "published"
    configs = [{"segment_id": get("/segments/s-1")["id"]}, {"template": {"id": template["id"]}}]
    assert [step["config"] for step in flow["steps"][1:]] == configs

    fake.lists["/automations"].pop()
    again = move(server, fake, "--json")
    assert again.returncode == 0 and not any(json.loads(again.stdout)["copied"].values())
    assert list(server.client().runs()) == list(server.client().each("/events")) == []


def test_it_stops_at_a_wrong_key_or_unread_suppressions(server, fake):
    wrong = move(server, fake, key="re_wrong")
    assert wrong.returncode == 1 and "401" in wrong.stderr and "re_wrong" not in wrong.stderr
    assert "RESEND_API_KEY" in move(server, fake, key="").stderr
    fake.failures["/suppressions"] = [404]
    stopped = move(server, fake, "--api-key", KEY, key="")
    assert stopped.returncode == 1 and "safe to run again" in stopped.stderr and set(fake.paths) == {"/suppressions"}


def test_it_waits_as_long_as_a_429_asks_but_not_for_ever(fake):
    pauses = []
    account = Account(fake.url, KEY, pauses.append)
    fake.failures["/topics"], fake.retry_after = [429, 503], "7"
    assert account.every("topics") == [TOPIC] and pauses == [7, 2]
    fake.failures["/topics"] = [429] * 20
    with pytest.raises(AccountError, match="429"):
        account.every("topics")
    account.close()


async def take(world, kind, *items):
    return await world.api("POST", f"/moving/resend/{kind}", items)


async def test_it_undoes_no_opt_out_and_brings_nobody_back(world, call):
    await call("POST", "/topics", {"name": "News", "default_subscription": "opt_in"})
    no = [{"id": "News", "subscription": "opt_out"}]
    await call("POST", "/contacts", {"email": ADA, "unsubscribed": True, "first_name": "Ada", "topics": no})
    await take(world, "topics", TOPIC)
    yes = {"unsubscribed": False, "first_name": None, "topics": [{"id": "t-1", "subscription": "opt_in"}]}
    people = [{"id": "c-1", "email": ADA, **yes}, {"id": "c-2", "email": "nobody"}, {"id": "c-3", "email": BOB, **yes}]
    assert [problem["name"] for problem in (await take(world, "contacts", *people))["problems"]] == ["nobody"]
    assert {"unsubscribed": True, "first_name": "Ada"}.items() <= (await call("GET", f"/contacts/{ADA}")).items()
    assert [each["subscription"] for each in (await call("GET", f"/contacts/{ADA}/topics"))["data"]] == ["opt_out"]

    await call("DELETE", f"/contacts/{BOB}")
    await take(world, "contacts", people[2] | {"unsubscribed": True})
    await call("GET", f"/contacts/{BOB}", expect=404)
    assert (await call("GET", f"/suppressions/{BOB}"))["origin"] == "unsubscribe"


async def test_unpublished_changes_are_not_published(world, call):
    taken = await take(world, "templates", TEMPLATE | {"status": "published", "has_unpublished_versions": True})
    assert "draft" in taken["problems"][0]["message"] and (await call("GET", "/templates/m-1"))["status"] == "draft"
