import base64

import pytest

from ensue.engine.upkeep import apply_retention
from tests.features.messaging.support import ANA, listen, refusal, subjects, unsubscribe_link
from tests.support.steps import mail, trigger

ONE_CLICK = {"data": {"List-Unsubscribe": "One-Click"}}
MULTIPART = {"files": {"List-Unsubscribe": (None, "One-Click")}}


@pytest.mark.parametrize("form", [ONE_CLICK, MULTIPART])
async def test_only_a_post_unsubscribes_and_transactional_mail_goes_on(world, smtp, visit, form):
    await listen(world, "suppressed")
    text = "{{{UNSUBSCRIBE_URL}}} {{{RESEND_UNSUBSCRIBE_URL}}}"
    await world.apply(trigger(), mail("news", text=text), mail("receipt", transactional=True))
    await world.send("go", {"UNSUBSCRIBE_URL": "https://example.com/other"}, **ANA)
    news, receipt = smtp.messages
    link = unsubscribe_link(news)
    assert news.text.split() == [link, link] and news.parsed["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert receipt.parsed["List-Unsubscribe"] is None
    assert b"ana@" not in base64.urlsafe_b64decode(link.split("/")[-1].split(".")[0] + "==")

    assert [(await visit(method, link)).status_code for method in ("GET", "HEAD")] == [200, 200]
    assert (await visit("POST", link[:-2], **form)).status_code == 404
    assert not (await world.api("GET", "/contacts/ana@example.com")).get("unsubscribed")
    assert (await visit("POST", link, **form)).status_code == 200
    await world.send(**ANA)
    assert subjects(smtp) == ["news", "receipt", "receipt"]
    assert [(body["reason"], body["step"]) for body in world.bodies] == [("unsubscribed", "news")]


async def test_a_link_with_a_topic_leaves_just_that_topic(world, smtp, visit):
    assert "no topic 'Tips'" in await refusal(world, mail("tips", topic_id="Tips"))
    await world.api("POST", "/topics", {"name": "Tips"})
    await world.apply(trigger(), mail("tips", topic_id="Tips"), mail("news"))
    await world.send(**ANA)
    assert "unsubscribed from Tips" in (await visit("POST", unsubscribe_link(smtp.messages[0]), **ONE_CLICK)).text
    await world.send(**ANA)
    assert subjects(smtp) == ["tips", "news", "news"]


async def test_the_preference_page_changes_topics_and_takes_a_reader_back(world, smtp, visit):
    tips = await world.api("POST", "/topics", {"name": "<Tips>"})
    beta = await world.api("POST", "/topics", {"name": "Beta", "default_subscription": "opt_out"})
    staff = await world.api(
        "POST", "/topics", {"name": "Staff", "default_subscription": "opt_out", "visibility": "private"}
    )
    await world.apply(
        trigger(), *(mail(key, topic_id=t["id"]) for key, t in {"t": tips, "b": beta, "s": staff}.items())
    )
    await world.send(**ANA)
    link = unsubscribe_link(smtp.messages[0])
    shown = (await visit("GET", link)).text
    assert "&lt;Tips&gt;" in shown and "Beta" in shown and "Staff" not in shown and "ana@" not in shown
    await visit("POST", link, data={"action": "choose", "shown": tips["id"], "topic": [beta["id"], staff["id"]]})
    assert "Subscribe again" in (await visit("POST", link, data={"action": "leave_all"})).text
    await world.send(**ANA)
    await visit("POST", link, data={"action": "come_back"})
    await world.send(**ANA)
    assert subjects(smtp) == ["t", "b"]
    assert (await visit("POST", link, data={"action": "other"})).status_code == 422


@pytest.mark.parametrize("since", ["retention", "erasure", "a new address"])
async def test_an_old_link_still_works(world, smtp, visit, since):
    await world.apply(trigger(), mail("news"))
    await world.send(**ANA)
    address = ANA
    if since == "retention":
        await world.advance("100 days")
        await apply_retention(world.engine)
    elif since == "erasure":
        await world.api("DELETE", "/contacts/ana@example.com")
    else:
        address = {"email": "ana@new.example.com"}
        [contact] = await world.listed("/contacts")
        await world.api("POST", "/contacts", {"id": contact["id"], **address})
    assert len(await world.listed("/messages")) == (since == "a new address")
    assert (await visit("POST", unsubscribe_link(smtp.messages[0]), **ONE_CLICK)).status_code == 200
    await world.send(**address)
    assert subjects(smtp) == ["news"]
