import base64
import re

import pytest

from ensue.engine.upkeep import apply_retention
from ensue.features.messaging import engagement
from ensue.store.tables import RunRow
from tests.features.messaging.support import ANA, listen
from tests.support.steps import call, delay, mail, step, trigger, when

PAGE = """<body><A title="href=x" HREF='https://example.com/?a=1&amp;b=2&copy=3'>go</A></body>"""
DESTINATION = "https://example.com/?a=1&b=2&copy=3"


def links(message, kind):
    return re.findall(rf'"(https://ensue.example/{kind}/[^"]+)"', message.html)


async def facts(world, key=None):
    run_id = (await world.run(automation="flow"))["id"]
    found = await world.engine.read(lambda tx: engagement.read(tx, tx.get(RunRow, 1, run_id), key))
    return {name for name, value in found.items() if value}


async def test_opens_and_clicks_are_recorded_once_and_head_records_nothing(world, smtp, visit):
    await listen(world, "sent", "opened", "clicked")
    await world.apply(
        trigger(), mail("hello", html=PAGE), delay("pause", "1 day"), when("if", "email.clicked", [call("yes")])
    )
    await world.send(**ANA)
    [pixel], [click] = links(smtp.messages[0], "open"), links(smtp.messages[0], "click")
    assert smtp.messages[0].html.strip().endswith("></body>")
    assert [(await visit("HEAD", url)).status_code for url in (pixel, click)] == [200, 302]
    assert await facts(world) == {"sent", "delivered"}
    for _ in range(2):
        assert (await visit("GET", pixel)).headers["content-type"] == "image/gif"
    assert await facts(world) == {"sent", "delivered", "opened"}
    for _ in range(2):
        assert (await visit("GET", click)).headers["location"] == DESTINATION
    await world.advance("1 day")
    assert (world.calls, world.bodies[2]["link"]) == (["sent", "opened", "clicked", "yes"], DESTINATION)


async def test_a_click_implies_an_open_of_that_mail_alone(world, smtp, visit):
    await world.apply(trigger(), mail("one", html=PAGE), mail("two", html=PAGE))
    await world.send(**ANA)
    await visit("GET", links(smtp.messages[0], "click")[0])
    assert await facts(world, "one") == {"sent", "delivered", "opened", "clicked"}
    assert (await facts(world), await facts(world, "start")) == ({"sent", "delivered"}, set())


async def test_a_link_leads_only_where_it_was_signed_to_and_outlives_its_message(world, smtp, visit):
    await world.apply(trigger(), mail("hello", html=PAGE))
    await world.send(**ANA)
    [click] = links(smtp.messages[0], "click")
    body = click.split("/")[-1].split(".")[0]
    changed = base64.urlsafe_b64decode(body + "==").replace(b"example.com", b"example.org")
    assert (await visit("GET", click.replace(body, base64.urlsafe_b64encode(changed).decode()))).status_code == 404
    assert (await visit("GET", links(smtp.messages[0], "open")[0].replace("/open/", "/click/"))).status_code == 404
    await world.api("DELETE", "/contacts/ana@example.com")
    assert (await visit("GET", click + "?url=https://example.org")).headers["location"] == DESTINATION


async def test_unsubscribe_approval_and_mailto_links_are_left_alone(world, smtp):
    markup = "".join(
        f'<a href="{url}">x</a>' for url in ("{{{UNSUBSCRIBE_URL}}}", "{{links.ok}}", "mailto:a@example.com", "#a")
    )
    await world.apply(trigger(), mail("hello", html=markup), step("ok", "wait_for_approval", {"title": "Fine?"}))
    await world.send(**ANA)
    assert [len(links(smtp.messages[0], kind)) for kind in ("unsubscribe", "answer", "click")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("config", "domain", "expected"),
    [
        ({"transactional": True}, None, [0, 0]),
        ({"transactional": True, "track": True}, None, [1, 1]),
        ({}, {"open_tracking": False, "click_tracking": True}, [0, 1]),
        ({"track": False}, {"open_tracking": True, "click_tracking": True}, [0, 0]),
    ],
)
async def test_the_step_decides_then_the_domain_then_the_kind_of_mail(world, smtp, config, domain, expected):
    if domain:
        await world.api("POST", "/domains", {"name": "example.com", **domain})
    await world.apply(trigger(), mail("hello", html=PAGE, **config))
    await world.send(**ANA)
    assert [len(links(smtp.messages[0], kind)) for kind in ("open", "click")] == expected


async def test_retention_keeps_the_mail_of_a_live_run(world):
    await world.apply(trigger(), mail("hello"), delay("pause", "1 year"))
    await world.send(**ANA)
    await world.advance("100 days")
    await apply_retention(world.engine)
    assert await facts(world) == {"sent", "delivered"}


async def test_an_automation_that_mails_on_each_sent_mail_is_stopped(world):
    await world.apply(trigger(), trigger("email.sent", key="again"), mail("hello"))
    await world.send(**ANA)
    assert (await world.outcomes())[-1] == "loop_guard"
