"""Editing on the graph."""

import pytest
from playwright.sync_api import expect

from ensue.definition.source import read_source
from tests.support.app import DESKTOP, button, check, sign_in
from tests.support.browser import browser_page
from tests.support.server import Server

pytestmark = pytest.mark.slow

FLOW = """
name: flow
description: Kept as it is
steps:
  - {key: start, type: trigger, config: {event_name: order.placed}}
  - key: large
    type: condition
    config: {condition: total > 5}
    then: [{key: pause, type: delay, config: {duration: 1 day}}]
  - {key: rest, type: delay, config: {duration: 2 days}}
  - {key: tell, type: transform, config: {outputs: {id: 12345678901234567890123, price: 120.50, zip: "02134"}}}
"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    home = tmp_path_factory.mktemp("diagram")
    (home / "flow.yaml").write_text(FLOW)
    with Server(home / "home") as server, browser_page(**DESKTOP) as page:
        assert server.invoke("apply", home / "flow.yaml").exit_code == 0
        page.on("dialog", lambda dialog: dialog.accept())
        sign_in(page, server)
        yield page, f"{server.url}/app/automations/flow/edit?view=graph"


@pytest.fixture
def page(opened):
    page, url = opened
    page.goto(url)
    return page


def card(page, key):
    return page.locator(f"[data-step={key}] > .diagram-card")


def written(page):
    """The draft, after a trip through the other views."""
    button(page, "Guided").click()
    button(page, "YAML").click()
    text = page.get_by_label("The automation as YAML").input_value()
    assert "120.50" in text
    button(page, "Graph").click()
    return read_source(text).value


def test_adding_and_deleting_by_keyboard_changes_nothing_else(page):
    button(page, "Add a step after Check a condition: No").press("Enter")
    page.keyboard.type("stop")
    page.keyboard.press("Enter")
    expected = read_source(FLOW).value
    draft = written(page)
    (added,) = draft["steps"][1].pop("else")
    assert draft == expected

    card(page, "pause").press("ArrowRight")
    expect(card(page, added["key"])).to_be_focused()
    page.keyboard.press("Delete")
    assert written(page) == expected


def test_dragging_connects_steps_and_a_circle_is_refused(page):
    def drag(origin, target):
        page.locator(f"[data-step={origin}] > .react-flow__handle").drag_to(card(page, target), steps=4)

    page.set_viewport_size({**DESKTOP, "height": 1200})
    drag("rest", "large")
    expect(page.get_by_text("in a circle")).to_be_visible()
    drag("pause", "rest")
    assert written(page) == read_source(FLOW).value

    drag("pause", "tell")
    draft = written(page)
    assert {(one["from"], one.get("type"), one["to"]) for one in draft["connections"]} == {
        ("start", None, "large"),
        ("large", "condition_met", "pause"),
        ("large", None, "rest"),
        ("pause", None, "tell"),
        ("rest", None, "tell"),
    }
    assert draft["steps"][-1] == read_source(FLOW).value["steps"][-1]


def test_paths_are_cut_and_given_conditions_by_keyboard(page):
    card(page, "pause").press("Enter")
    button(page, "Paths").press("Enter")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Next step").select_option(label="End the run")
    button(dialog, "Conditional path").press("Enter")
    dialog.get_by_role("button", name="expression").press("Enter")
    dialog.get_by_label("Expression", exact=True).fill("total > 50")
    dialog.get_by_label("Go to").select_option("tell")
    check(page)
    button(dialog, "Save path").press("Enter")
    button(dialog, "Done").press("Enter")
    expect(button(page, "Change the path after Wait 1 day: If total is over 50")).to_be_visible()
    check(page)
    leaving = [one for one in written(page)["connections"] if one["from"] == "pause"]
    assert leaving == [{"from": "pause", "to": "tell", "condition": "total > 50"}]
