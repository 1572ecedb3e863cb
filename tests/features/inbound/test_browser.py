import json

import pytest

from tests.features.inbound.support import starts
from tests.support.browser import browser_page
from tests.support.server import Server, document, eventually
from tests.support.steps import call, step, trigger


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def page():
    with browser_page() as opened:
        yield opened


def publish(server, receiver, name, *steps, **more):
    with server.client() as client:
        client.apply(document(receiver, *steps, name=name, **more), on=True)
        return client.request("GET", f"/automations/{name}/triggers")["data"][0]["url"]


def test_a_form_is_filled_in_corrected_and_sent(server, receiver, page):
    fields = [
        {"name": "email", "label": "Your email", "type": "email", "required": True},
        {"name": "job", "label": "Job", "type": "select", "options": ["Roof", "Gutters"], "required": True},
        {"name": "budget", "label": "Budget", "type": "number"},
        {"name": "note", "label": "Anything else", "type": "textarea"},
        {"name": "urgent", "label": "It is urgent", "type": "checkbox"},
    ]
    settings = {"title": "Ask for a quote", "description": "We answer within a day.", "fields": fields}
    url = publish(server, receiver, "quote", starts("form", settings), call("act", {"got": "{{trigger.inputs}}"}))
    assert url in server.command("triggers", "quote").stdout
    page.goto(url)
    page.get_by_label("Your email").fill("ada@nowhere")
    page.get_by_label("Job").select_option("Gutters")
    page.get_by_label("Budget").fill("1250.50")
    page.get_by_label("Anything else").fill("<b>Two</b>\nlines")
    page.get_by_label("It is urgent").check()
    page.get_by_role("button", name="Send").click()
    page.get_by_text("Give an email address.").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_label("Your email").fill("ada@example.com")
    page.get_by_role("button", name="Send").click()
    page.get_by_text("Thank you").wait_for()
    sent = {"email": "ada@example.com", "job": "Gutters", "budget": 1250.5, "note": "<b>Two</b>\nlines", "urgent": True}
    assert receiver.wait_for(1, 60)[0].json == {"got": sent}

    [replaced] = json.loads(server.command("triggers", "quote", "--replace-urls", "--json").stdout)["data"]
    assert (page.goto(url).status, page.goto(replaced["url"]).status) == (404, 200)


def test_a_chat_shows_each_reply(server, receiver, page):
    outputs = {"reply": "You said {{trigger.message}} after {{len(trigger.history)}} messages"}
    page.goto(publish(server, receiver, "help", starts("chat", {"title": "Help"}), call("act"), outputs=outputs))
    for message, earlier in (("hello", 0), ("<b>bye</b>", 2)):
        page.get_by_label("Message").fill(message)
        page.keyboard.press("Enter")
        page.get_by_text(f"You said {message} after {earlier} messages").wait_for()


def test_an_approval_is_given(server, receiver, page):
    question = {"title": "Refund $120?", "description": "Order 1042 arrived broken."}
    waiting = step("ask", "wait_for_approval", question, approved=[call("refund")])
    publish(server, receiver, "refund", trigger(), call("tell", {"url": "{{links.ask}}"}), waiting)
    with server.client() as client:
        client.send("go")
    url = receiver.wait_for(1, 60)[0].json["url"]
    eventually(lambda: page.goto(url) and page.get_by_label("Comment").count())
    page.get_by_label("Comment").fill("Fine by me")
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("You approved this").wait_for()
    assert receiver.wait_for(2, 60)[1].path == "/refund"


def test_the_command_shows_and_resets_a_poll(server, receiver):
    publish(server, receiver, "orders", starts("poll", {"url": receiver.url + "/list"}), call("act"))
    eventually(lambda: "failing: The answer cannot be read" in server.command("triggers", "orders").stdout)
    assert server.command("triggers", "orders", "--reset", "start").returncode == 0
    receiver.wait_for(2, 60)
