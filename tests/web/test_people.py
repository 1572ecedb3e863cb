"""Contacts, records, messages, connections, settings and signing in."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ensue
from tests.features.deliverability.nameserver import Nameserver
from tests.support.app import DESKTOP, EMAIL, PASSWORD, check, sign_in
from tests.support.browser import browser_page
from tests.support.fake_slack import FakeSlack
from tests.support.server import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client(server):
    with server.client() as opened:
        yield opened


@pytest.fixture(scope="module")
def owner(server):
    with browser_page(**DESKTOP) as page:
        sign_in(page, server)
        yield page


@pytest.fixture
def visit(owner, server):
    def go(path):
        owner.goto(f"{server.url}/app{path}")
        return owner

    return go


@pytest.fixture
def stranger(owner):
    """A page with no cookies, whose console may hold errors."""
    with owner.context.browser.new_page(viewport=DESKTOP) as page:
        yield page


def press(within, name, role="button"):
    within.get_by_role(role, name=name, exact=True).click()


def fill(page, values, submit=None):
    dialog = page.get_by_role("dialog")
    for label, value in values.items():
        dialog.get_by_label(label, exact=True).fill(value)
    if submit:
        press(dialog, submit)
    return dialog


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def shows(within, text):
    within.get_by_text(text).first.wait_for()


def choose_file(page, content):
    press(page, "Import")
    file = {"name": "list.csv", "mimeType": "text/csv", "buffer": content.encode()}
    page.get_by_label("File", exact=True).set_input_files(file)
    return page.get_by_role("dialog")


def test_a_contact_is_added_by_keyboard_then_edited_unsubscribed_and_erased(visit, client):
    page = visit("/contacts/topics")
    press(page, "Add topic")
    fill(page, {"Name": "Tips"}, "Save")
    row(page, "Tips").wait_for()
    check(page)
    press(page, "All contacts", "link")
    page.get_by_role("button", name="Add contact").press("Enter")
    for key in ("ana@example.com", "\t", "\t", "<b>Ana</b>", "\n"):
        page.keyboard.press("Tab") if key == "\t" else page.keyboard.type(key)
    page.get_by_role("heading", name="<b>Ana</b>").wait_for()

    press(page, "Edit")
    client.upsert_contact(email="ana@example.com", phone="+14155550134")  # meanwhile, and not to be overwritten
    fill(page, {"First name": "", "Last name": "Ruiz"}, "Save")
    page.get_by_role("heading", name="Ruiz", exact=True).wait_for()
    press(page, "Tips", "switch")
    expect(page.get_by_role("switch", name="Tips")).not_to_be_checked()
    press(page, "Unsubscribe")
    fill(page, {}, "Unsubscribe")
    shows(page, "Subscribe again")
    stored = client.request("GET", "/contacts/ana@example.com")
    assert (stored.get("first_name"), stored["phone"], stored["unsubscribed"]) == (None, "+14155550134", True)

    press(page, "Erase")
    fill(page, {}, "Erase")
    page.wait_for_url("**/contacts")
    assert client.request("GET", "/contacts", search="ana@")["data"] == []


def test_contacts_are_imported_found_and_exported(visit):
    page = visit("/contacts")
    dialog = choose_file(page, "Who,Called\nbo@example.com,Bo\ncy@example.com,Cy\nnobody,X\n")
    fill(page, {"The column headed": "Who"}, "Map it")
    dialog.get_by_label("Called").select_option("first_name")
    dialog.get_by_role("columnheader", name="First name").wait_for()
    check(page)
    fill(page, {"Add everyone to a segment": "Fair"}, "Import")
    shows(dialog, "2 added, 0 changed, 0 unchanged, 1 rejected")
    row(dialog, "nobody").wait_for()
    press(dialog, "Done")
    page.get_by_label("Find").press_sequentially("BO")
    expect(page.get_by_role("table").get_by_role("link")).to_have_text(["Bo"])
    check(page)
    press(page, "Segments", "link")
    press(page, "Fair", "link")
    with page.expect_download() as download:
        press(page, "Export", "link")
    assert len(Path(download.value.path()).read_text().splitlines()) == 3

    press(page, "Suppressions", "link")
    press(page, "Suppress an address")
    fill(page, {"Email": "cy@example.com"}, "Suppress")
    press(row(page, "Added by hand"), "Lift")
    fill(page, {}, "Lift")
    expect(row(page, "cy@example.com")).to_have_count(0)


def test_records_are_typed_in_changed_and_imported(visit, client):
    page = visit("/records")
    press(page, "Add invoice")
    invoice = {"Email": "di@example.com", "Currency": "USD", "Amount": "12345678901234567.50", "ID": "2027/1%"}
    dialog = fill(page, invoice, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text("status")
    dialog.get_by_label("Status", exact=True).select_option("issued")
    press(dialog, "Save")
    shows(page, "$12,345,678,901,234,567.50")
    press(page, "Edit")
    dialog.get_by_label("Status", exact=True).select_option("paid")
    press(dialog, "Save")
    row(page, "Paid").wait_for()
    check(page)
    assert client.record("invoice", "2027/1%")["status"] == "paid"

    press(page, "Invoices", "link")
    press(page, "Add invoice")
    shows(fill(page, {"ID": "2027/1%"}, "Save"), "exists already")
    press(dialog, "Cancel")
    choose_file(page, "Invoice #,Email,Status,Total,Currency\nA7,di@example.com,Draft,80,EUR\n")
    press(dialog, "Import")
    press(dialog, "Done")
    page.get_by_label("Status").select_option("draft")
    expect(page.locator("tbody tr")).to_have_text([re.compile("A7.*€80.00")])
    press(page, "di@example.com", "link")
    press(page, "2027/1%", "link")
    page.get_by_role("heading", name="2027/1%").wait_for()


def test_a_template_is_written_sent_and_explained(visit, client):
    page = visit("/templates")
    press(page, "New template", "link")
    for label, value in {"Short name": "hello", "From": "a@example.com", "Subject": "Hi {{{EMAIL}}}"}.items():
        page.get_by_label(label, exact=True).fill(value)
    shows(page, "Hi ana@example.com")
    shows(page.frame_locator("iframe"), "Hi Ana,")
    check(page)
    press(page, "Publish")
    fill(page, {}, "Publish")
    page.wait_for_url("**/templates/tpl_*")

    send(client, "greet", "eve@example.com", template_id="hello")
    send(client, "other", "eve@example.com", template_id="hello")
    visit("/contacts/eve@example.com")
    timeline = page.get_by_role("list", name="Timeline")
    shows(timeline, "other")
    check(page)
    page.get_by_label("Automation").select_option("greet")
    expect(timeline).not_to_contain_text("other")
    shows(timeline, "started a run")

    press(page, "Templates", "link")
    press(row(page, "hello"), "Duplicate")
    page.get_by_role("heading", name="hello (copy)").wait_for()
    page.go_back()
    press(row(page, "(copy)"), "Delete")
    fill(page, {}, "Delete")
    expect(page.locator("tbody tr")).to_have_count(1)


def send(client, name, to, **config):
    steps = [{"key": "on", "type": "trigger", "config": {"event_name": name}}]
    client.apply(json.dumps({"name": name, "steps": [*steps, {"key": "mail", "type": "send_email", "config": config}]}))
    client.turn_on(name)
    client.request("POST", "/events", {"name": name, "email": to})
    eventually(lambda: any(client.runs(automation=name, status="success")))


def test_a_script_in_a_mail_does_not_run(server, client, stranger):
    html = "<p>Unchanged</p><script>document.body.textContent = 'ran'</script>"
    send(client, "scripted", "flo@example.com", subject="Scripted", html=html, **{"from": "a@example.com"})
    # The page's policy would stop the script too. Without it, only the sandbox is left to do so.
    with stranger.context.browser.new_page(bypass_csp=True) as page:
        sign_in(page, server, "viewer", "vic@example.com")
        press(page, "Test inbox", "link")
        page.get_by_role("button", name="Scripted").press("Enter")
        shows(page, "It was not delivered")
        shows(page.frame_locator("iframe"), "Unchanged")
        check(page)
        page.keyboard.press("Escape")
        press(page, "Really sent", "link")
        shows(page, "No such messages")
        press(page, "Contacts", "link")
        shows(page, "flo@example.com")
        expect(page.get_by_role("button", name="Add contact")).to_have_count(0)


def test_a_connection_is_added_found_broken_mended_and_removed(visit):
    page = visit("/connections")
    with FakeSlack() as slack:
        press(page, "Add connection")
        page.get_by_role("button", name="Slack").click()
        page.get_by_text("More settings").click()
        fill(page, {"Token": "xoxb-wrong", "Base URL": slack.settings["base_url"]}, "Save")
        shows(page.get_by_role("definition"), slack.url)  # so that the check can go nowhere else
        press(page, "Check")
        press(page, "Mend")
        check(page)
        expect(page.get_by_label("Token")).to_have_value("")
        expect(page.get_by_label("Base URL")).to_have_value(slack.settings["base_url"])
        fill(page, {"Token": slack.token}, "Save")
        page.get_by_role("button", name="Edit", exact=True).wait_for()
        shows(page.get_by_role("definition"), slack.url)
        press(page, "Check")
        page.locator(".notice.good").wait_for()
        assert slack.token not in page.content()
    press(page, "Remove")
    fill(page, {}, "Remove")
    shows(page, "Nothing is connected yet")


def test_a_domain_is_verified_and_mail_is_capped(visit, client):
    page = visit("/settings/sending")
    cap = page.get_by_role("form", name="Frequency cap")
    cap.get_by_label("Emails at most").fill("30")
    page.keyboard.press("Enter")
    shows(page, "Saved.")
    assert client.request("GET", "/frequency-cap")["limit"] == 30
    check(page)
    press(page, "Add domain")
    dialog = fill(page, {"Domain": "shop.example"}, "Add domain")
    with Nameserver() as dns:
        name, value = (dialog.get_by_label(f"DKIM {part}").input_value() for part in ("name", "value"))
        dns.records[name] = [value]
        fill(page, {"Name server to ask (optional)": dns.address}, "Verify")
        shows(dialog, "Verified")
    check(page)


def test_a_key_is_shown_once_revoked_and_audited(visit, server):
    page = visit("/settings/keys")
    press(page, "Create key")
    dialog = fill(page, {"Name": "Till"}, "Create key")
    key = dialog.get_by_label("Key", exact=True).input_value()
    with ensue.Client(server.url, key) as till:
        assert till.request("GET", "/me")["role"] == "sender"
    press(dialog, "Done")
    assert key not in page.content()
    press(row(page, "Till"), "Revoke")
    fill(page, {}, "Revoke")
    shows(row(page, "Till"), "Revoked")
    press(page, "Audit log", "link")
    page.get_by_label("Who").fill("Olga Marsh")
    row(page, "Revoke key").wait_for()
    check(page)


def join(page, link, server):
    page.goto(f"{server.url}/join/{link.rpartition('/')[2]}")
    page.get_by_label("name").fill("Newcomer")
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button").click()
    page.wait_for_url("**/app/**")


def test_a_person_invited_to_one_location_sees_only_what_works(visit, server, stranger):
    page = visit("/settings")
    press(page, "Add location")
    fill(page, {"Name": "North shop", "Short name": "north"}, "Save")
    row(page, "North shop").wait_for()
    check(page)
    press(page, "People", "link")
    press(page, "Invite")
    dialog = fill(page, {"Email": "nat@example.com"})
    dialog.get_by_label("Only some locations").check()
    dialog.get_by_label("North shop").check()
    press(dialog, "Create link")
    join(stranger, dialog.get_by_label("Link", exact=True).input_value(), server)
    check(page)
    press(dialog, "Done")

    press(stranger, "Settings", "link")
    tabs = stranger.get_by_role("navigation", name="Settings").get_by_role("link")
    expect(tabs).to_have_text(["Workspace", "Your account"])
    tabs.last.click()
    press(stranger, "Change password")
    new = dict.fromkeys(("New password", "New password again"), "another long password")
    fill(stranger, {"Current password": PASSWORD, **new}, "Change password")
    shows(stranger, "Your password is changed")

    press(row(page, "nat@"), "Remove")
    fill(page, {}, "Remove")
    expect(row(page, "nat@")).to_have_count(0)


def test_an_address_in_two_workspaces_chooses_one(server, client, stranger):
    made = client.request("POST", "/workspaces", {"name": "Second shop", "owner_email": EMAIL})
    join(stranger, made["invitation"]["link"], server)
    press(stranger, "Sign out")
    stranger.get_by_label("Email").fill(EMAIL)
    stranger.get_by_label("Password").fill(PASSWORD)
    stranger.keyboard.press("Enter")
    shows(stranger, "Choose a workspace")
    check(stranger)
    press(stranger, "Second shop")
    press(stranger, "Settings", "link")
    expect(stranger.get_by_label("Name", exact=True)).to_have_value("Second shop")
