"""The assistant and comments in the editor, against a fake of the Messages API."""

import pytest
from playwright.sync_api import expect

from tests.support.app import button, check
from tests.support.fake_anthropic import HOLD, OVERLOAD, FakeAnthropic, use
from tests.support.server import eventually
from tests.support.steps import step

pytestmark = pytest.mark.slow

START = step("start", "trigger", {"event_name": "order.placed"})
PAUSE = step("pause", "delay", {"duration": "1 day"})
MARKUP = '<img src="/pixel.png"> ![a](/pixel.png) <b>Done</b>'


@pytest.fixture
def claude(api):
    with FakeAnthropic() as fake:
        api("PUT", "/connections/claude", fake.connection)
        yield fake
        api("DELETE", "/connections/claude")


def say(page, words):
    page.get_by_label("Message to the assistant").fill(words)
    page.keyboard.press("Enter")


def edit(name, *operations):
    return use("edit_draft", name=name, operations=operations)


def review(page):
    return page.get_by_role("region", name="The assistant’s change")


def test_with_no_key_it_says_what_is_missing(page, server):
    page.goto(f"{server.url}/app/automations/new/edit")
    button(page, "Assistant").click()
    page.get_by_text("The assistant needs an Anthropic API key").wait_for()
    expect(page.get_by_role("link", name="Open Connections")).to_have_attribute("href", "/app/connections")


def test_an_automation_is_described_streamed_kept_and_saved_off(page, server, api, claude):
    build = edit("thanks", {"op": "add", "step": START}, {"op": "add", "step": PAUSE})
    claude.script([use("read_catalog")], ["I will wait a day.", HOLD, build], [MARKUP])
    page.goto(f"{server.url}/app/recipes")
    button(page, "Describe it").click()
    page.get_by_role("dialog").get_by_label("Name").fill("thanks")
    page.keyboard.press("Enter")
    say(page, "Wait a day after an order")
    log = page.get_by_role("log")
    log.get_by_text("I will wait a day.").wait_for()  # while the model is still answering
    expect(log).to_contain_text("Reading the catalog")
    claude.released.set()
    button(page, "Keep it").wait_for()
    expect(log).to_contain_text(MARKUP)
    expect(log.locator("img, b")).to_have_count(0)
    expect(review(page).locator("[data-step=pause]")).to_contain_text("Added")
    review(page).get_by_text("Settings").first.click()
    expect(review(page).get_by_text("event_name: order.placed")).to_be_visible()
    check(page)
    button(page, "Save draft").click()
    page.get_by_text("Keep or undo the assistant’s change first.").wait_for()
    button(page, "Keep it").press("Enter")
    button(page, "Save draft").click()
    expect(page.get_by_role("status")).to_contain_text("Saved as version 1")
    assert api("GET", "/automations/thanks")["on"] is False
    assert api("GET", "/automations/thanks/versions/1")["document"]["steps"] == [START, PAUSE]


def test_failures_and_stopping_lose_nothing_and_a_change_can_be_undone(page, server, api, claude):
    api("POST", "/automations", {"name": "busy", "steps": [START, PAUSE, step("end", "stop")]})
    page.goto(f"{server.url}/app/automations/busy/edit?step=pause")
    page.get_by_text("Name, note and failures").click()
    page.get_by_label("Note", exact=True).fill("Not saved")
    button(page, "Assistant").click()
    longer = {"op": "change", "key": "pause", "fields": {"config": {"duration": "3 days"}}}
    claude.script(
        429, [edit("busy", longer)], ["Next", OVERLOAD], [edit("busy", {"op": "remove", "key": "end"})], [HOLD]
    )
    page.get_by_label("Message to the assistant").press("x")
    page.keyboard.press("Control+z")  # meant for the message, not the draft
    say(page, "Wait longer, and do not stop")
    page.get_by_role("alert").get_by_text("Try again in 17 seconds").wait_for()
    assert "Not saved" in str(claude.requests[0]["messages"])
    button(page, "Try again").click()
    page.get_by_role("alert").get_by_text("Claude is overloaded").wait_for()
    expect(review(page).locator("[data-step=pause]")).to_contain_text("Changed")
    check(page)
    button(page, "Try again").click()
    expect(review(page).locator("[data-step=end]")).to_contain_text("Removed")
    eventually(lambda: not claude.replies)
    button(page, "Stop").click()
    assert claude.hung_up.wait(15)
    expect(review(page)).to_contain_text("from 1 day to 3 days")
    review(page).click()
    page.keyboard.press("Control+z")  # the draft is under review, so this does nothing
    button(page, "Undo it").click()
    expect(page.locator("[data-step=pause]")).to_contain_text("1 day")
    expect(page.get_by_label("Note", exact=True)).to_have_value("Not saved")


def test_a_comment_is_left_on_the_diagram_applied_and_resolved(page, server, api, claude):
    api("POST", "/automations", {"name": "noted", "steps": [START, PAUSE]})
    page.goto(f"{server.url}/app/automations/noted")
    page.locator("[data-step=pause]").get_by_role("button").click()
    page.get_by_label("New comment").fill("Make it <b>two</b> days")
    button(page, "Comment").click()
    page.locator("[data-step=pause]").get_by_label("1 comment").wait_for()
    check(page)
    page.get_by_role("link", name="Open this step in the editor").click()
    button(page, "Apply with the assistant").wait_for()
    expect(page.locator("[data-step=pause]").get_by_label("1 comment")).to_be_visible()
    longer = {"op": "change", "key": "pause", "fields": {"config": {"duration": "2 days"}}}
    claude.script([edit("noted", longer)], ["It now waits two days."])
    button(page, "Apply with the assistant").click()
    button(page, "Keep it").click()
    assert "Make it <b>two</b> days" in str(claude.requests[0]["messages"])
    expect(page.locator("[data-step=pause]")).to_contain_text("2 days")
    button(page, "Resolve").click()
    expect(page.get_by_label("1 comment")).to_have_count(0)
    assert [each["resolved_by"] for each in api("GET", "/automations/noted/comments")["data"]] == ["Olga Marsh"]
