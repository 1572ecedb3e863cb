"""History, Needs attention and Upcoming, on the demo's data."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.app import DESKTOP, button, check, sign_in
from tests.support.browser import browser_page
from tests.support.demo import DemoServer

pytestmark = pytest.mark.slow

LONG = "12345678901234567890123"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with DemoServer(tmp_path_factory.mktemp("demo")) as demo:
        yield demo


@pytest.fixture(scope="module")
def page(server):
    with browser_page(**DESKTOP) as opened:
        opened.goto(server.link)
        yield opened


def confirm(page, within, name, said):
    button(within, name).first.click()
    button(page.get_by_role("dialog").last, name).click()
    expect(page.get_by_role("status")).to_contain_text(said)


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def test_a_failed_run_is_found_by_keyboard_read_and_restarted(page, server):
    page.goto(f"{server.url}/app/runs")
    page.get_by_label("Status").select_option("error")
    expect(page.get_by_role("row")).to_have_count(3)
    page.get_by_label("Customer").fill("omar@oak.example")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row")).to_have_count(2)
    expect(page.get_by_role("table")).to_contain_text("Omar Oak")
    check(page)
    page.get_by_role("link", name="order-to-warehouse").press("Enter")
    expect(page.get_by_role("region", name="Response")).to_contain_text("The delivery address has no postcode.")
    check(page)

    button(page, "Restart from here").press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Another run")).to_be_visible()
    page.get_by_label("Step", exact=True).select_option("reserve")
    expect(page.get_by_role("region", name="Response")).to_contain_text("9007199254740993123")


def test_an_event_is_sent_with_its_digits_and_its_items_are_paged(page, server):
    page.goto(f"{server.url}/app/events")
    button(page, "Send event").click()
    page.get_by_label("Event name").fill("order.placed")
    page.get_by_label("Data").fill("{")
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
    check(page)
    page.get_by_label("Data").fill(f'{{"orderId": {LONG}, "total": 5, "lines": {list(range(22))}}}')
    button(page, "Send").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("true because total was 5")

    button(page, "order.placed").first.click()
    expect(page.get_by_role("region", name="Data")).to_contain_text(LONG)
    confirm(page, page, "Replay", "Replayed")
    page.get_by_role("dialog").get_by_role("link", name="order-to-warehouse").click()
    expect(page.get_by_text("22 of 22 done").last).to_be_attached()
    page.get_by_label("Step", exact=True).select_option("reserve")
    button(page, "Show more items").click()
    page.get_by_text("Item 22").click()
    expect(page.get_by_role("region", name="Request")).to_contain_text(LONG)


def test_the_layout_of_a_customers_page_does_not_spread_to_links_to_it(page, server):
    page.goto(f"{server.url}/app/runs")
    link = page.get_by_role("table").get_by_role("link", name="Omar Oak").first
    display = link.evaluate("link => getComputedStyle(link).display")
    link.click()
    expect(page.get_by_role("heading", name="Details")).to_be_visible()
    page.go_back()
    expect(link).to_have_css("display", display)


def test_a_known_event_has_a_form(page, server):
    page.goto(f"{server.url}/app/events?name=review.submitted")
    button(page, "Send event").click()
    page.get_by_label("Event name").fill("review.submitted")
    page.get_by_label("Rating").fill("5")
    button(page, "Send").click()
    expect(page.get_by_role("row")).to_have_count(4)
    expect(page.get_by_role("row").nth(1)).to_contain_text("was false because rating was 5")


def test_an_upcoming_charge_is_held_released_and_skipped_and_a_mail_is_sent_now(page, server):
    page.goto(f"{server.url}/app/upcoming?account=katsura")
    charge = page.locator(".lines > li", has_text="Charge $349.00 for INV-1050").first
    button(charge, "Hold").click()
    expect(card(page, "On hold")).to_contain_text("Held")
    check(page)
    confirm(page, page, "Release", "Released")
    expect(card(page, "On hold")).to_have_count(0)
    confirm(page, charge, "Skip", "Skipped")
    expect(button(charge, "Undo skip")).to_be_visible()
    reminder = page.locator(".lines > li", has_text="Reminder: invoice INV-1050")
    confirm(page, reminder, "Send now", "next to go")
    reminder.wait_for(state="detached")

    page.goto(f"{server.url}/app/runs?account=katsura&automation=dunning")
    page.get_by_role("link", name="dunning").click()
    page.locator(".run-diagram").get_by_text("Send invoice reminder").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("INV-1050")
    confirm(page, page, "Halt", "Halted the run")


def test_a_brake_is_set(page, server):
    page.goto(f"{server.url}/app/upcoming/brakes")
    button(page, "Add brake").click()
    page.get_by_label("Limit").fill("500")
    check(page)
    page.get_by_label("Limit").press("Enter")
    expect(page.get_by_role("row", name=re.compile("Emails"))).to_contain_text("500 per hour")


def test_chosen_runs_are_woken(page, server):
    page.goto(f"{server.url}/app/runs?status=snoozed&automation=review-request")
    page.get_by_role("checkbox").check()
    confirm(page, page, "Wake", "Woke 1 run.")


def test_all_that_needs_attention_can_be_dealt_with(page, server):
    page.goto(f"{server.url}/app/attention")
    expect(page.get_by_role("navigation").get_by_role("link", name="attention")).to_contain_text(re.compile(r"\d"))
    expect(card(page, "A brake holds 2 cancellations")).to_contain_text("Birch Studio")
    check(page)
    confirm(page, page, "Approve", "Approved")
    button(page, "Answer").click()
    page.get_by_label("PO number").fill("PO-7")
    page.keyboard.press("Enter")
    confirm(page, page, "Discard", "Discarded 1")
    expect(button(page, "Release")).to_have_count(1)
    confirm(page, page, "Release", "Released 1")
    confirm(page, page, "Acknowledge", "Acknowledged")
    confirm(page, page, "Retry", "Retried")
    button(card(page, "Broken connections"), "Dismiss").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()


def test_a_viewer_has_no_buttons_that_step_in(page, server):
    sign_in(page, server, "viewer")
    page.goto(f"{server.url}/app/upcoming")
    expect(page.locator(".lines > li").first).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
