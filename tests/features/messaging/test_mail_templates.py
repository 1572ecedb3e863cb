import json

import pytest

from ensue.definition.source import Source
from ensue.simulate.simulation import simulate
from tests.features.messaging.support import ANA, refusal, subjects
from tests.support.server import Server
from tests.support.steps import call, delay, mail, step, trigger, when

WELCOME = {
    "alias": "welcome",
    "from": "hello@example.com",
    "subject": "Hi {{{FIRST_NAME|friend}}}",
    "html": "<p>{{{plan}}} with {{{seats}}}</p>",
    "variables": [{"key": "plan", "fallback_value": "free"}, {"key": "seats", "type": "number", "fallback_value": 1}],
}


def templated(key="hello", **config):
    return step(key, "send_email", {"template_id": "welcome", **config})


async def publish(world, **changes):
    await world.api("POST", "/templates", WELCOME | changes)
    await world.api("POST", "/templates/welcome/publish")


async def test_a_draft_cannot_send_and_the_published_version_keeps_sending_after_an_edit(world, smtp):
    assert "no template 'welcome'" in await refusal(world, templated())
    await world.api("POST", "/templates", WELCOME)
    assert "is a draft" in await refusal(world, templated())
    await world.api("POST", "/templates/welcome/publish")
    await world.apply(trigger(), templated())
    edited = await world.api("PATCH", "/templates/welcome", {"subject": "New"})
    assert (edited["status"], edited["has_unpublished_versions"]) == ("published", True)
    await world.send(**ANA)
    await world.api("POST", f"/templates/{edited['id']}/publish")
    await world.send(**ANA)
    await world.api("DELETE", "/templates/welcome")
    await world.send(**ANA)
    assert (subjects(smtp), await world.statuses()) == (["Hi friend", "New"], ["success", "success", "error"])


async def test_variables_are_escaped_fall_back_and_have_types_and_the_step_overrides(world, smtp):
    await publish(world)
    variables = {"plan": "{{trigger.p}}", "seats": "{{trigger.s}}"}
    await world.apply(trigger(), templated(variables=variables, subject="Own", reply_to="help@example.com"))
    for payload in ({"p": "<b>{{{EMAIL}}}", "s": 0}, {"p": "", "s": None}, {"p": "x", "s": "many"}):
        await world.send("go", payload, **ANA)
    assert [message.text.strip() for message in smtp.messages] == ["<b>{{{EMAIL}}} with 0", "free with 1"]
    assert (subjects(smtp), smtp.messages[0].parsed["reply-to"]) == (["Own", "Own"], "help@example.com")
    assert "'seats' must be a number" in (await world.run(status="error"))["error"]["message"]


async def test_a_step_and_its_template_must_make_one_whole_mail(world):
    await publish(world, subject=None)
    assert "'subject' has no value" in await refusal(world, templated())
    assert "not both" in await refusal(world, templated(subject="Hi", text="Hello"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"html": None}, "'html' or 'text'"),
        ({"html": "{{trigger.x}}"}, "two braces"),
        ({"html": "{{{oops"}, "merge tag"),
        ({"from": "nobody"}, "'from'"),
        ({"subjet": "x"}, "subject"),
        ({"variables": [{"key": "EMAIL"}]}, "reserved"),
        ({"variables": [{"key": "a"}, {"key": "a"}]}, "twice"),
        ({"variables": [{"key": "a", "type": "number", "fallback_value": "x"}]}, "must be a number"),
        ({"variables": ["a"]}, "must be an object"),
    ],
)
async def test_a_bad_template_is_refused_with_the_cause(world, change, cause):
    assert cause in (await world.api("POST", "/templates", WELCOME | change, expect=422))["detail"]


async def test_an_alias_names_one_template_and_a_copy_is_a_draft(world):
    await publish(world)
    await world.api("POST", "/templates", WELCOME, expect=409)
    await world.api("POST", "/templates/welcome/duplicate")
    found = [(each["alias"], each["status"], each["html"]) for each in await world.listed("/templates")]
    assert found == [("welcome", "published", WELCOME["html"]), (None, "draft", WELCOME["html"])]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            '<style>p{}</style><p>Grüße, <a href="https://example.com/a">go</a></p>',
            "Grüße, [go](https://example.com/a)",
        ),
        ('<?xml version="1.0" encoding="utf-8"?><html><body>Hi</body></html>', "Hi"),
        ("<!-- nothing -->", ""),
    ],
)
async def test_the_text_part_comes_from_the_html_and_the_test_inbox_keeps_that_as_written(world, markup, text):
    await world.apply(trigger(), mail("hello", html=markup, text=None))
    await world.send(**ANA)
    [message] = await world.listed("/messages")
    assert (message["html"], message["text"]) == (markup, text)


def test_a_scenario_has_templates_engagement_and_a_cap():
    steps = [
        trigger(),
        templated(),
        mail("capped"),
        delay("pause", "1 day"),
        when("read", "email.opened", [call("yes")]),
    ]
    scenario = {
        "start": "2027-03-01T09:00:00Z",
        "templates": [WELCOME],
        "automations": [{"name": "flow", "steps": steps}],
        "timeline": [
            {"frequency_cap": {"limit": 1, "per": "1 day", "on_excess": "skip"}},
            {"event": {"name": "go", **ANA}},
            {"engagement": {"to": "ana@example.com", "event": "clicked", "step": "hello"}},
            {"advance": "1 day"},
        ],
    }
    effects = [(effect["step"], effect.get("html")) for effect in simulate(Source.of(scenario)).effects]
    assert effects == [("hello", "<p>free with 1</p>"), ("yes", None)]


def test_templates_and_the_cap_from_the_command_line(tmp_path):
    (tmp_path / "w.html").write_text("<p>{{{plan}}}</p>")
    with Server(tmp_path) as server:
        save = "templates", "save", "welcome"
        server.command(*save, "--html", tmp_path / "w.html", "--variable", "plan=free", "--publish", check=True)
        assert "unpublished edits" in server.command(*save, "--subject", "Hi").stdout
        [saved] = json.loads(server.command("templates", "list", "--json").stdout)["data"]
        assert (saved["subject"], saved["variables"][0]["fallback_value"]) == ("Hi", "free")
        assert server.command("frequency-cap", 3, "--per", "7 days").stdout == "At most 3 per 7 days; the rest waits.\n"
