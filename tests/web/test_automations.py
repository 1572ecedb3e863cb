import pytest
import yaml
from playwright.sync_api import expect

from tests.support.app import DESKTOP, button, check, sign_in
from tests.support.browser import browser_page
from tests.support.server import eventually
from tests.support.steps import delay, mail, step, trigger


@pytest.fixture(scope="module")
def page(server):
    with browser_page(**DESKTOP) as opened:
        sign_in(opened, server)
        yield opened


def press(control):
    expect(control).to_be_enabled(timeout=30_000)
    control.press("Enter")


def test_a_first_run_by_keyboard_ends_with_a_recipe_that_is_on(page, api):
    page.wait_for_url("**/welcome")
    check(page)
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    page.get_by_label("Phone country").select_option(label="Germany")
    press(button(page, "Continue"))
    press(page.get_by_role("button", name="Dunning"))
    expect(page.get_by_text("Retry the card: succeeded.")).to_be_visible(timeout=30_000)
    check(page)
    press(button(page, "Turn it on"))
    expect(page.get_by_text("There is no billing connection.")).to_have_count(1)
    press(button(page, "Add a test billing connection"))

    page.wait_for_url("**/automations/Dunning")
    expect(page.get_by_role("switch")).to_be_checked()
    workspace = api("GET", "/workspace")
    assert (workspace["timezone"], workspace["phone_country"]) == ("Europe/Berlin", "DE")


def test_a_draft_is_compared_backtested_and_activated_and_waiting_runs_move(page, server, api):
    api("POST", "/automations", {"name": "Say hi", "steps": [trigger(), delay("nap", "1 day")]}, on=True)
    page.goto(f"{server.url}/app/automations/Say hi")
    button(page, "Enrol a customer").click()
    api("POST", "/contacts", {"email": "ana@example.com"})
    page.get_by_label("Email or phone").fill("ana@example.com")
    button(page, "Enrol").click()
    page.wait_for_url("**/runs/run_*")
    api("POST", "/events", {"name": "go", "email": "ben@example.com"})
    steps = [trigger(), mail("hello"), delay("nap", "2 days")]
    api("POST", "/automations", {"name": "Say hi", "steps": steps}, draft=True)

    page.go_back()
    page.reload()
    expect(page.get_by_text("2 waiting")).to_be_visible(timeout=10_000)
    check(page)
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("list", name="Changes")).to_contain_text("Nap: Duration from 1 day to 2 days")
    check(page)
    page.get_by_role("link", name="Versions").click()
    press(button(page, "Activate version 2"))
    expect(page.get_by_text("ben@example.com: 1 more email (Hello)")).to_be_visible(timeout=30_000)
    expect(page.get_by_text("Hello: it was delivered")).to_be_visible()
    check(page)
    press(button(page, "Activate"))
    press(button(page, "Move 2 runs"))
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert [run["version"] for run in api("GET", "/runs", automation="Say hi")["data"]] == [2, 2]

    button(page, "Revert to version 1").click()
    button(page, "Skip the backtest").click()
    button(page, "Revert").click()
    button(page, "Leave them").click()
    expect(page.get_by_role("row", name="Revert to version 1").first).to_contain_text("Active")
    expect(page.get_by_role("row", name="Revert to version 1").first).to_contain_text("Olga Marsh")
    with page.expect_download() as saved:
        button(page, "Download as YAML").click()
    assert yaml.safe_load(saved.value.path().read_text())["steps"] == [trigger(), delay("nap", "1 day")]


def test_the_dashboard_switches_runs_and_finds(page, server, api):
    chase = [trigger("invoice_status_updated"), delay("nap", "1 day")]
    api("POST", "/automations", {"name": "chase", "steps": chase})
    api("PUT", "/accounts/alder", {"name": "Alder"})
    invoice = {"accountId": "alder", "status": "issued", "amount": 5, "currency": "USD", "dueDate": "2020-01-01"}
    api("PUT", "/records/invoice/i1", invoice, baseline=True)
    hook = [step("hook", "trigger", {"webhook": {}}), mail("hello", to="ana@example.com")]
    api("POST", "/automations", {"name": "hooked", "steps": hook}, on=True)

    page.goto(f"{server.url}/app/automations")
    press(page.get_by_role("switch", name="chase is on"))
    press(button(page, "Enrol 1 record"))
    eventually(lambda: api("GET", "/runs", automation="chase")["data"])
    button(page, "Run now: hooked").click()
    check(page)
    button(page, "Run now").click()
    page.wait_for_url("**/runs/run_*")
    page.go_back()
    expect(page.get_by_role("row", name="hooked").get_by_role("img", name="1 succeeded")).to_be_visible(timeout=10_000)
    expect(page.get_by_role("link", name="1 tasks: see the runs of hooked")).to_be_visible()
    check(page)

    page.get_by_role("searchbox").fill("HOOK")
    expect(page.get_by_role("row")).to_have_count(2)
    page.get_by_role("link", name="hooked", exact=True).click()
    url = page.get_by_label("Hook (webhook)")
    before = url.input_value()
    button(page, "Replace").click()
    button(page.get_by_role("dialog"), "Replace").click()
    expect(url).not_to_have_value(before)
    button(page, "Archive").click()
    button(page.get_by_role("dialog"), "Archive").click()
    expect(button(page, "Restore")).to_be_visible()

    page.get_by_role("link", name="Automations").first.click()
    page.get_by_role("link", name="Recipes", exact=True).click()
    expect(page.get_by_role("button", name="Win back")).to_be_visible()
    button(page, "New automation").click()
    page.get_by_label("Name").fill("hooked")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("already an automation")
    page.get_by_label("Name").fill("My own")
    page.keyboard.press("Enter")
    page.wait_for_url("**/automations/My%20own/edit")
