import asyncio

import pytest
from starlette.requests import Request

from ensue.core import invitations, people, throttle
from ensue.routing.browsers import client_of
from ensue.settings import Settings
from tests.support.people import PASSWORD, SITE, accept, browser, holder, joined, login, status

OTHER = "another long password"


async def test_an_invitation_works_once_and_expires(world):
    link = (await world.api("POST", "/people", {"email": " Ana@Example.com", "role": "manager"}))["link"]
    late = (await world.api("POST", "/people", {"email": "bo@example.com"}))["link"]
    await world.api("POST", "/people", {"email": "ana@example.com"}, expect=409)
    assert (await login(browser(world), password="")).status_code == 401
    refused = await browser(world).post(link, data={"name": "<b>", "password": "short"})
    assert refused.status_code == 422 and "from 12 to" in refused.text and "<b>" not in refused.text
    form = {"name": "Ana", "password": PASSWORD, "email": "other@example.com"}
    assert (await browser(world, origin="https://shop.example").post(link, data=form)).status_code == 422
    both = await asyncio.gather(*(browser(world).post(link, data=form) for _ in range(2)))
    assert sorted(answer.status_code for answer in both) == [303, 404]
    me = (await login(browser(world))).json()
    assert (me["kind"], me["name"], me["role"], me["workspace"]["id"]) == ("person", "Ana", "manager", 1)
    await world.advance("7 days")
    assert await status(browser(world), late) == 404


async def test_the_first_owners_links_end_once_somebody_has_joined(world):
    first, second = [await world.engine.write(invitations.for_first_owner) for _ in range(2)]
    ana = await accept(world, SITE + first.path, email="ana@example.com")
    assert "administer" in (await ana.get("/me")).json()["permissions"]
    assert await status(browser(world), SITE + second.path) == 404
    assert await world.engine.write(invitations.for_first_owner) is None


async def test_a_sign_in_ends_on_logout_and_with_time(world):
    ana, laptop = await joined(world), browser(world)
    cookie = (await login(laptop)).headers.get_list("set-cookie")[0]
    assert all(part in cookie for part in ("__Host-ensue_session=", "HttpOnly", "Secure", "SameSite=lax"))
    copy = browser(world, cookie=cookie.partition(";")[0])
    assert await status(copy) == 200
    await laptop.post("/logout")
    assert [await status(each) for each in (copy, laptop, ana)] == [401, 401, 200]
    await world.advance("14 days")
    assert await status(ana) == 401


async def test_a_cookie_changes_nothing_from_another_site(world):
    ana = await joined(world)
    del ana.headers["origin"]
    others = ({}, {"origin": "https://shop.ensue.example"}, {"origin": "null"}, {"sec-fetch-site": "same-site"})
    for path, code in (("/events", 202), ("/segments", 201)):
        for headers in others:
            assert (await ana.post(path, json={"name": "a"}, headers=headers)).status_code == 403
        assert (await ana.post(path, json={"name": "a"}, headers={"sec-fetch-site": "same-origin"})).status_code == code
    assert (await login(browser(world, origin="https://shop.example"))).status_code == 403


async def test_a_new_password_signs_out_other_browsers(world):
    ana, laptop = await joined(world, role="viewer"), browser(world)
    await login(laptop)
    assert (await ana.post("/me/password", json={"current": OTHER, "new": OTHER})).status_code == 403
    assert (await ana.post("/me/password", json={"current": PASSWORD, "new": OTHER})).status_code == 200
    assert [await status(ana), await status(laptop), (await login(laptop)).status_code] == [200, 401, 401]
    old, new = [(await world.api("POST", "/people/ana@example.com/link"))["link"] for _ in range(2)]
    assert await status(laptop, old) == 404
    await accept(world, new, "a third long password")
    assert await status(ana) == 401
    log = await world.listed("/audit")
    assert [entry["operation"] for entry in log] == [
        *("invite_person", "join", "login", "change_password_failed", "change_password", "login_failed"),
        *("renew_link", "renew_link", "reset_password"),
    ]
    assert not any(secret in str(log) for secret in (PASSWORD, OTHER, "ana@", new[-20:]))


async def test_role_and_scope_apply_at_once_and_the_last_owner_stays(world):
    await world.api("PUT", "/locations/north", {"name": "North"})
    ana = await joined(world)
    await world.api("POST", "/people", {"email": "invited@example.com", "role": "owner"})
    for change in ({"role": "viewer"}, {"locations": ["north"]}):
        await world.api("PATCH", "/people/ana@example.com", change, expect=409)
    await world.api("DELETE", "/people/ana@example.com", expect=409)
    await joined(world, "bo@example.com")
    await world.api("PATCH", "/people/ana@example.com", {"locations": ["south"]}, expect=422)
    await world.api("PATCH", "/people/ana@example.com", {"locations": ["north"]})
    me = (await ana.get("/me")).json()
    assert me["locations"] == ["north"] and "administer" not in me["permissions"] and await status(ana, "/keys") == 403
    for location, count in (("north", 2), ("south", 1), (None, 1)):
        assert len(await world.engine.read(lambda tx, at=location: people.staff(tx, 1, at, ["owner"]))) == count
    await world.api("DELETE", "/people/ana@example.com")
    assert await status(ana) == 401


async def test_a_key_has_a_scope_and_an_end(world):
    await world.api("PUT", "/locations/north", {"name": "North"})
    wanted = {"name": "Till", "role": "owner", "locations": ["north"], "expires_at": "2027-03-02T09:00:00Z"}
    for wrong in ({"locations": []}, {"expires_at": "soon"}, {"expires_at": "2020-01-01T00:00:00Z"}):
        await world.api("POST", "/keys", wanted | wrong, expect=422)
    key = (await world.api("POST", "/keys", wanted))["key"]
    me = (await holder(world, key).get("/me")).json()
    assert (me["kind"], me["name"], me["locations"]) == ("key", "Till", ["north"])
    assert await status(holder(world, key), "/people") == 403
    await world.api("DELETE", f"/keys/{(await world.listed('/keys'))[0]['id']}", expect=409)
    await world.restart(downtime="1 day")
    assert await status(holder(world, key)) == 401


async def test_an_invitation_elsewhere_neither_shows_nor_opens_an_account(world):
    await joined(world)
    link = (await world.api("POST", "/workspaces", {"name": "B", "owner_email": "ana@example.com"}))["invitation"]
    assert (link["person"]["name"], link["person"]["status"]) == (None, "invited")
    theirs = await accept(world, link["link"], OTHER)
    assert [each["id"] for each in (await login(theirs, password=OTHER)).json()["workspaces"]] == [2]
    assert (await login(theirs, password=OTHER, workspace=1)).status_code == 401
    await theirs.post("/me/password", json={"current": OTHER, "new": PASSWORD})
    both = (await login(browser(world), workspace=2)).json()
    assert (both["workspace"]["id"], len(both["workspaces"])) == (2, 2)


async def test_tries_are_limited_alike_for_any_address_and_spare_the_usual_browser(world, monkeypatch):
    monkeypatch.setattr(throttle, "PER_ADDRESS", 2)
    monkeypatch.setattr(throttle, "PER_CLIENT", 4)
    ana, answers = await joined(world), {}
    for email in ("ana@example.com", "nobody@example.com"):
        tries = [await login(browser(world), email, OTHER) for _ in range(3)]
        answers[email] = [(each.status_code, each.text, each.headers.get("retry-after")) for each in tries]
    assert answers["ana@example.com"] == answers["nobody@example.com"]
    assert [(code, wait) for code, _, wait in answers["ana@example.com"]] == [(401, None), (401, None), (429, "600")]
    assert (await login(ana)).status_code == 200
    assert (await login(ana, "nobody@example.com")).status_code == 429
    await world.restart()
    assert (await login(browser(world), "third@example.com")).status_code == 429
    assert (await login(browser(world, "203.0.113.2"), "third@example.com")).status_code == 401
    assert (await login(browser(world, "203.0.113.2"))).status_code == 429
    await world.advance("10 minutes")
    assert (await login(browser(world))).status_code == 200


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("203.0.113.1", "198.51.100.7", "203.0.113.1"),
        ("127.0.0.1", "192.0.2.9, 198.51.100.7", "198.51.100.7"),
        ("::1", "nonsense", "::1"),
        ("2001:db8::5", "", "2001:db8::/64"),
    ],
)
def test_only_a_proxy_can_name_the_client(tmp_path, peer, forwarded, client):
    request = Request({"type": "http", "client": (peer, 1), "headers": [(b"x-forwarded-for", forwarded.encode())]})
    assert client_of(request, Settings(tmp_path)) == client
