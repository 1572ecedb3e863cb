import json

import pytest
from typer.testing import CliRunner

from ensue.cli.main import app
from tests.support.fake_slack import TOKEN, FakeSlack
from tests.support.receiver import DROP, Answer
from tests.support.steps import step, trigger

POST = "/api/chat.postMessage"
POSTED = Answer(body={"ok": True, "channel": "C1", "ts": "1.2"})
one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)  # where the test adds no SQL


def post(key="post", body="Hello", **config):
    return step(key, "send_slack_message", {"integrationId": "team", "channelId": "C1", "messageBody": body, **config})


def error(code):
    return Answer(body={"ok": False, "error": code})


@pytest.fixture
async def slack(world):
    with FakeSlack() as fake:
        await world.api("PUT", "/connections/team", {"kind": "slack", "settings": fake.settings})
        yield fake


@one_database
async def test_the_authors_markup_is_kept_and_a_customers_text_stays_text(world, slack):
    reply = post("reply", "{{trigger.name}}", threadTs="{{post.outputs.ts}}")
    await world.apply(trigger(), post(body="<!here> *{{trigger.name}}* failed"), reply)
    await world.send(payload={"name": "<!channel> & <https://evil.example|pay>"})
    escaped = "&lt;!channel&gt; &amp; &lt;https://evil.example|pay&gt;"
    plain = {"channel": "C1", "parse": "none", "unfurl_links": False, "unfurl_media": False}
    assert slack.posted == [
        {**plain, "text": f"<!here> *{escaped}* failed"},
        {**plain, "text": escaped, "thread_ts": "1803891600.000001"},
    ]
    run = await world.run()
    assert run["status"] == "success" and TOKEN not in str(run)


@one_database
async def test_what_slack_did_not_take_is_tried_again(world, slack):
    limited = Answer(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "30"})
    slack.answer(POST, limited, 503, error("service_unavailable"), POSTED)
    await world.apply(trigger(), post())
    await world.send()
    await world.advance("29 seconds")
    assert len(slack.requests) == 1
    await world.advance("1 hour")
    assert (len(slack.requests), (await world.step("post"))["outputs"]["ts"]) == (4, "1.2")


@one_database
async def test_what_may_have_been_posted_is_never_posted_again(world, slack):
    odd = [Answer(body=body) for body in ("<html>", "", [], {}, {"ok": "yes"}, {"ok": False, "error": [1]})]
    answers = [500, 504, DROP, error("internal_error"), error("fatal_error"), *odd]
    slack.answer(POST, *answers, POSTED)
    await world.apply(trigger(), *(post(f"post{number}") for number in range(len(answers))))
    await world.send()
    await world.advance("1 day")
    assert [each["status"] for each in (await world.run())["steps"][1:]] == ["outcome_unknown"] * len(answers)
    assert len(slack.requests) == len(answers)


@one_database
async def test_a_kill_during_the_call_leaves_one_message(world, slack):
    await world.apply(trigger(), post())
    await world.send(settle=False)
    await world.cut_short(slack, 1)
    await world.advance("1 hour")
    assert (len(slack.posted), (await world.step("post"))["status"]) == (1, "outcome_unknown")


@one_database
async def test_a_wrong_channel_text_or_connection_fails_for_good(world, slack):
    await world.api("PUT", "/connections/other", {"kind": "http", "settings": slack.settings})
    await world.apply(trigger(), post(body="{{trigger.b}}", channelId="C9", integrationId="{{trigger.i}}"))
    for body, name, expected in (("Hi", "team", "channel_not_found"), (" ", "team", "empty"), ("Hi", "other", "kind")):
        await world.send(payload={"b": body, "i": name})
        await world.advance("1 hour")
        assert expected in str((await world.listed("/runs"))[-1]["error"])
    assert len(slack.requests) == 1


async def test_a_refused_token_holds_the_run_until_a_check_finds_it_working(world, slack):
    await world.apply(trigger(), post())
    slack.token = "another"
    await world.send()
    await world.advance("1 day")
    assert (await world.statuses(), len(slack.requests)) == (["snoozed"], 1)
    slack.token = TOKEN
    found = await world.api("POST", "/connections/team/check")
    assert (found["ok"], found["detail"]) == (True, "Slack workspace Acme, as ensue")
    await world.engine.settle()
    assert (await world.statuses(), len(slack.posted)) == (["success"], 1)


@one_database
async def test_a_401_breaks_the_connection(world, slack):
    slack.answer(POST, 401)
    await world.apply(trigger(), post())
    await world.send()
    assert "401" in (await world.listed("/connections"))[0]["broken"]


@one_database
async def test_a_check_finds_a_token_that_cannot_post(world, slack):
    slack.scopes = "channels:read"
    assert "chat:write" in (await world.api("POST", "/connections/team/check"))["connection"]["broken"]


@pytest.mark.parametrize(("answers", "attempts"), [([], 1), ([429, 200], 2)])
def test_a_scenario_needs_no_script_for_slack(tmp_path, answers, attempts):
    scenario = {
        "start": "2027-03-01T09:00:00Z",
        "connections": {"team": {"kind": "slack", "token": "x", "base_url": "http://127.0.0.1/api"}},
        "responses": {f"http://127.0.0.1{POST}": answers} if answers else {},
        "automations": [{"name": "flow", "steps": [trigger(), post()]}],
        "timeline": [{"event": {"name": "go"}}, {"advance": "1 minute"}],
    }
    (tmp_path / "s.json").write_text(json.dumps(scenario))
    report = json.loads(CliRunner().invoke(app, ["simulate", str(tmp_path / "s.json"), "--json"]).output)
    assert [(effect["channel"], effect["text"]) for effect in report["effects"]] == [("C1", "Hello")] * attempts
    assert report["runs"][0]["steps"][1]["status"] == "success"
