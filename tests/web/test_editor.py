"""The editor, and the whole job from nothing to a run."""

import re

import pytest
from playwright.sync_api import expect

from ensue.language.jsoncodec import dumps
from tests.support.app import button, check

pytestmark = pytest.mark.slow

LONG = "12345678901234567890123"
WIRED = f"""
name: wired
exit_on: [{{event_name: order.paid, match: [orderId]}}]
steps:
  - {{key: start, type: trigger, config: {{event_name: order.placed, condition: "any(lines, .price > 5)"}}}}
  - {{key: pause, type: delay, config: {{duration: 1 day}}}}
  - key: tell
    type: transform
    config: {{outputs: {{id: {LONG}, price: 120.50, zip: 02134, count: "7", nested: {{deep: [1.0]}}}}}}
connections: [{{from: start, to: pause}}, {{from: pause, to: tell, condition: "total > 1"}}]
"""


def field(within, label):
    return within.get_by_label(label, exact=True)


def settings(page):
    return page.get_by_role("region", name="Step settings")


def pick(page, opener, search):
    """By keyboard alone."""
    button(page, opener).press("Enter")
    page.keyboard.type(search)
    page.get_by_role("dialog").locator(".picker-list button").first.wait_for()
    page.keyboard.press("Enter")


def save(page, version):
    page.keyboard.press("Control+s")
    expect(page.get_by_role("status")).to_contain_text(f"Saved as version {version}")


def latest(api, name):
    return api("GET", f"/automations/{name}/versions")["data"][0]["document"]


def test_dunning_is_built_from_nothing_tested_turned_on_and_run(page, server, api):
    api("PUT", "/connections/billing", {"kind": "test_billing", "settings": {}})
    api("PUT", "/accounts/alder", {"name": "Alder Dental", "billing_email": "pay@alder.example"})
    api("PUT", "/records/invoice/A-101", {"accountId": "alder", "status": "issued", "amount": 240, "currency": "USD"})
    page.goto(f"{server.url}/app/automations/dunning/edit")
    panel, dialog = settings(page), page.get_by_role("dialog")

    pick(page, "Choose a trigger", "payment failed")
    button(panel, "Add a rule").click()
    field(panel, "Field").select_option(label="Amount")
    expect(field(panel, "Comparison")).not_to_contain_text("contains")
    field(panel, "Comparison").select_option(label="is at least")
    field(panel, "Value").fill("10.50")
    field(panel, "Only once per").select_option(label="Invoice ID")

    pick(page, "Add a step", "send email")
    expect(page.locator("[data-step=send_email]")).to_contain_text(
        "Fill in Subject or Template"
    )  # its problems are on the step
    field(panel, "From").fill("Acme <billing@example.com>")
    field(panel, "Subject").fill("Your payment did not go through")
    field(panel, "Body").fill("We could not collect invoice ")
    button(panel, "Insert a value in Body").click()
    check(page)
    dialog.get_by_role("button", name="Invoice ID").first.click()
    expect(page.frame_locator("iframe").locator("body")).to_have_text("We could not collect invoice sample_invoice")

    pick(page, "Add a step", "pauses the run")
    field(panel, "Duration").fill("3 days")
    pick(page, "Add a step", "check a condition")
    button(panel, "Add a rule").click()
    field(panel, "Field").select_option(label="Invoice status")
    field(panel, "Comparison").select_option(label="is not")
    field(panel, "Value").select_option(label="Paid")
    check(page)
    pick(page, "Add a step to Yes: Check a condition", "retry invoice")
    expect(field(panel, "Invoice ID")).to_have_value("{{trigger.invoiceId}}")
    pick(page, "Insert a value in Previous payment ID", "payment id")
    expect(field(panel, "Previous payment ID")).to_have_value("{{trigger.paymentId}}")

    button(page, "Test").click()
    expect(field(dialog, "Amount")).to_have_value("120.50")
    expect(field(dialog, "Account ID")).to_have_value("alder")
    button(dialog, "Run the test").click()
    expect(dialog).to_contain_text("Success")
    check(page)
    button(dialog, "Back to editing").click()
    assert api("GET", "/messages")["data"] == []

    button(page, "Activate").click()
    page.wait_for_url("**/automations/dunning?activate=1")
    expect(field(dialog, "Turn the automation on too")).to_be_checked()
    button(dialog, "Activate").click()
    expect(page.get_by_role("switch")).to_be_checked()

    page.goto(f"{server.url}/app/events")
    button(page, "Send event").click()
    field(dialog, "Event name").fill("payment_failed")
    payload = {"Payment ID": "p1", "Account ID": "alder", "Invoice ID": "A-101", "Amount": "240", "Currency": "USD"}
    for label, value in (payload | {"Failure reason": "insufficient_funds"}).items():
        field(dialog, label).fill(value)
    button(dialog, "Send").click()
    expect(page.get_by_role("status")).to_contain_text("Event sent")

    page.goto(f"{server.url}/app/runs?automation=dunning")
    page.get_by_role("row").filter(has_text="Waiting").get_by_role("link").first.click()
    page.wait_for_url(re.compile("/runs/run_"))
    expect(page.get_by_role("main")).to_contain_text("Wait 3 days")
    [mail] = api("GET", "/messages")["data"]
    assert (mail["to"], mail["text"]) == ("pay@alder.example", "We could not collect invoice A-101")
    assert dumps(latest(api, "dunning")["steps"][0]["config"]) == (
        '{"event_name":"payment_failed","match":"all",'
        '"rules":[{"field":"trigger.amount","operator":"gte","value":10.50}],"once_per":"invoiceId"}'
    )


def test_nothing_is_lost_between_the_views(page, server, api, tmp_path):
    (tmp_path / "wired.yaml").write_text(WIRED)
    assert server.invoke("apply", tmp_path / "wired.yaml").exit_code == 0
    before = dumps(latest(api, "wired"))
    page.goto(f"{server.url}/app/automations/wired/edit")
    page.locator("[data-step=start]").click()
    expect(field(page, "Expression")).to_have_value("any(lines, .price > 5)")
    page.locator("[data-step=pause]").click()
    field(page, "Duration").fill("2 days")
    for view in ("Graph", "Settings", "YAML"):
        button(page, view).click()
        check(page)

    yaml = field(page, "The automation as YAML")
    text = yaml.input_value()
    yaml.fill(text + "steps: [")
    button(page, "Save draft").click()
    expect(page.get_by_role("status")).to_contain_text("The YAML cannot be read")
    yaml.fill(text + "colour: green\n")
    button(page, "Guided").click()
    expect(page.get_by_role("list", name="Problems")).to_contain_text("colour")
    field(page, "Duration").fill("3 days")
    button(page, "YAML").click()
    expect(yaml).to_have_value(re.compile("3 days.*colour: green", re.DOTALL))
    yaml.fill(yaml.input_value().replace("colour: green", ""))
    save(page, 2)
    assert LONG in before and "120.50" in before
    assert dumps(latest(api, "wired")) == before.replace("1 day", "3 days")


def test_a_schedule_reordering_undo_and_a_changed_trigger(page, server, api):
    page.goto(f"{server.url}/app/automations/weekly report/edit")
    pick(page, "Choose a trigger", "schedule")
    field(page, "Repeats").select_option(label="On days of the week")
    field(page, "Thu").check()
    field(page, "Mon").uncheck()
    expect(page.get_by_role("region", name="Next runs").get_by_role("listitem")).to_contain_text(["Thursday"] * 5)
    pick(page, "Change trigger", "lead created")
    pick(page, "Add a step", "stop")
    pick(page, "Add a step", "add note")
    button(page, "Move up: Add note").press("Enter")
    button(page, "Remove: Stop").press("Enter")
    page.keyboard.press("Control+z")
    save(page, 1)  # a draft may lack the note's text
    start, *rest = latest(api, "weekly report")["steps"]
    assert (start["config"], [step["key"] for step in rest]) == ({"event_name": "lead.created"}, ["add_note", "stop"])
    button(page, "Redo").click()
    expect(page.locator("[data-step=stop]")).to_have_count(0)
    button(page, "Activate").click()
    expect(page.get_by_role("status")).to_contain_text("Fix the problems")
    expect(page.locator("[data-step=add_note]")).to_contain_text("Fill in Text")

    button(page, "Graph").click()
    page.locator(".react-flow").get_by_role("button", name=re.compile("Add a step")).first.click()
    page.get_by_role("dialog").get_by_role("button", name="Add tag").click()
    field(settings(page), "Tag").fill("new")
    save(page, 2)
    assert {"key": "add_tag", "type": "add_tag", "config": {"tag": "new"}} in latest(api, "weekly report")["steps"]


def test_neither_a_colleague_s_save_nor_leaving_loses_work_unawares(page, server, api):
    def theirs(duration):
        pause = {"key": "pause", "type": "delay", "config": {"duration": duration}}
        api("POST", "/automations?draft=true", {"name": "shared", "steps": [pause]})

    theirs("1 day")
    page.goto(f"{server.url}/app/automations/shared")
    page.get_by_role("link", name="Edit").first.click()
    page.locator("[data-step=pause]").click()
    field(page, "Duration").fill("2 days")
    page.evaluate("history.back()")
    button(page, "Keep editing").click()

    theirs("5 days")
    button(page, "Save draft").click()
    expect(page.get_by_role("dialog")).to_contain_text("Changed: Wait 5 days")
    button(page, "Load theirs").click()
    expect(field(page, "Duration")).to_have_value("5 days")
    button(page, "Undo").click()
    theirs("6 days")
    button(page, "Save draft").click()
    button(page, "Save mine instead").click()
    expect(page.get_by_role("status")).to_contain_text("Saved as version 4")
    assert latest(api, "shared")["steps"][0]["config"] == {"duration": "2 days"}

    field(page, "Duration").fill("9 days")
    page.get_by_role("link", name="Overview").click()
    button(page, "Discard changes").click()
    page.wait_for_url("**/automations/shared")
