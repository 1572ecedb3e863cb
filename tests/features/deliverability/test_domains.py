import asyncio
import json
import threading

import pytest

from ensue.features.messaging.deliverability import dkim_keys, domains
from ensue.features.messaging.deliverability.tables import Domain
from tests.features.deliverability.support import in_workspace, verified, verify
from tests.support.server import Server
from tests.support.steps import mail, trigger

SENDER = "Shop <hi@Shop.example>"


def statuses(domain):
    return [record["status"] for record in domain["records"]]


async def test_a_domain_sends_once_its_key_is_in_dns(world, nameserver):
    assert "ensue domains add shop.example" in await in_workspace(world, domains.sender_problem, SENDER)
    domain = await world.api("POST", "/domains", {"name": " Shop.Example. "})
    assert (domain["name"], domain["status"], domain["may_send"]) == ("shop.example", "not_started", False)
    assert (await verify(world, nameserver))["status"] == "failed"
    assert "ensue domains verify shop.example" in await in_workspace(world, domains.sender_problem, SENDER)
    assert await in_workspace(world, domains.signer, SENDER) is None
    nameserver.publish_key(domain)
    assert len(domain["records"][0]["value"]) > 255
    domain = await verify(world, nameserver, domain["id"])
    assert (domain["status"], statuses(domain)) == ("verified", ["verified", "missing", "missing"])
    assert await in_workspace(world, domains.sender_problem, SENDER) is None
    assert await in_workspace(world, domains.sender_problem, "hi@news.shop.example")
    await world.api("DELETE", "/domains/shop.example")
    assert await in_workspace(world, domains.sender_problem, SENDER) and not await world.listed("/domains")


async def test_real_mail_from_an_unverified_domain_is_not_turned_on(world, smtp):
    steps = trigger(), mail("hello", **{"from": SENDER})
    with pytest.raises(AssertionError, match=r"ensue domains add shop\.example"):
        await world.apply(*steps)
    await world.api("POST", "/domains", {"name": "shop.example", "trusted": True})
    await world.apply(*steps)
    await world.send(email="ana@example.com")
    assert [message.parsed["DKIM-Signature"] for message in smtp.messages] == [None]


async def test_the_key_is_sealed_and_writes_go_on_while_it_is_made(world, monkeypatch):
    key, written = dkim_keys.new_key(), threading.Event()

    def make_after_a_write():
        asyncio.run_coroutine_threadsafe(world.engine.write(lambda tx: written.set()), loop)
        assert written.wait(60)
        return key

    loop = asyncio.get_running_loop()
    monkeypatch.setattr(dkim_keys, "new_key", make_after_a_write)
    shown = await world.api("POST", "/domains", {"name": "shop.example"})
    stored = await world.engine.read(lambda tx: tx.fetch(Domain, [(1,)]))
    assert key.private.splitlines()[15] not in f"{shown} {stored}" and key.public in str(shown)


async def test_no_answer_is_unknown_and_only_an_answer_unverifies(world, nameserver, monkeypatch):
    await verified(world, nameserver)
    await world.api("POST", "/domains", {"name": "new.example"})
    nameserver.is_failing = True
    assert (await verify(world, nameserver, "new.example"))["status"] == "pending"
    after = [await verify(world, nameserver), await world.api("POST", "/domains/shop.example/verify")]
    nameserver.is_failing, nameserver.is_silent = False, True
    with monkeypatch.context() as patch:
        patch.setattr("ensue.outbound.dns.TIMEOUT_S", 0.05)
        after.append(await verify(world, nameserver))
    assert [(domain["status"], statuses(domain)) for domain in after] == [("verified", ["unknown"] * 3)] * 3
    assert "in time" in after[-1]["records"][0]["detail"]
    nameserver.is_silent, nameserver.records = False, {}
    assert (await verify(world, nameserver))["may_send"] is False


async def test_only_the_whole_key_in_one_record_proves_ownership(world, nameserver):
    key = (await world.api("POST", "/domains", {"name": "shop.example"}))["records"][0]
    value = key["value"]
    for texts, expected in (
        ([], "missing"),
        ([value[:255]], "wrong"),
        ([value[:255], value[255:]], "wrong"),
        (["v=DKIM1; p="], "wrong"),
        ([value.replace("k=rsa", "k=ed25519")], "wrong"),
        ([f"{value[:100]} {value[100:]};"], "verified"),
    ):
        nameserver.records[key["name"]] = texts
        domain = await verify(world, nameserver)
        assert (statuses(domain)[0], domain["may_send"]) == (expected, expected == "verified"), texts


async def test_spf_and_dmarc_are_advice(world, nameserver):
    await verified(world, nameserver, "news.shop.example")
    for spf, dmarc, expected in (
        (["other=1", "v=spf1 mx -all"], ["v=DMARC1; p=reject"], "verified"),
        (["v=spf1 mx -all", "v=spf1 a -all"], ["v=DMARC1; p=none", "v=DMARC1; p=reject"], "wrong"),
        (["v=spf1 +all"], ["v=DMARC1"], "wrong"),
        (["v=spf10"], ["p=none"], "missing"),
    ):
        nameserver.records |= {"news.shop.example": spf, "_dmarc.shop.example": dmarc}
        domain = await verify(world, nameserver, "news.shop.example")
        assert (domain["status"], statuses(domain)[1:]) == ("verified", [expected] * 2)


async def test_the_nameserver_must_be_an_address_that_the_guard_admits(world, nameserver):
    await world.api("POST", "/domains", {"name": "shop.example"})
    await world.restart(allow_hosts=())
    for given, cause in (
        (nameserver.address, "ENSUE_ALLOW_HOSTS"),
        (f"[::ffff:127.0.0.1]:{nameserver.port}", "ENSUE_ALLOW_HOSTS"),
        (f"localhost:{nameserver.port}", "IP address"),
        ("127.0.0.1:99999", "IP address"),
        ("", "IP address"),
    ):
        problem = await world.api("POST", "/domains/shop.example/verify", {"nameserver": given}, expect=422)
        assert cause in problem["detail"]
    assert not nameserver.asked


async def test_names_are_checked_and_have_one_spelling(world):
    too_long = ".".join(["a" * 60] * 4)
    for name in ("", "com", "hi@shop.example", "https://shop.example", "127.0.0.1", "::1", "-a.example", too_long):
        await world.api("POST", "/domains", {"name": name}, expect=422)
    assert (await world.api("POST", "/domains", {"name": "bücher.example"}))["name"] == "xn--bcher-kva.example"
    await world.api("POST", "/domains", {"name": "XN--bcher-kva.example"}, expect=409)
    await world.api("GET", "/domains/Bücher.example")
    await world.api("GET", "/domains/no such", expect=404)


async def test_the_owner_can_vouch_for_a_relay_and_choose_tracking(world):
    def tracking(tx, _, workspace_id):
        return domains.tracking_of(tx, workspace_id, SENDER)

    assert await in_workspace(world, tracking) is None
    await world.api("POST", "/domains", {"name": "shop.example"})
    await world.api("PATCH", "/domains/shop.example", {"trusted": True})
    assert await in_workspace(world, tracking) is None
    await world.api("PATCH", "/domains/shop.example", {"click_tracking": True})
    assert await in_workspace(world, tracking) == (False, True)
    assert await in_workspace(world, domains.sender_problem, SENDER) is None
    await world.api("PATCH", "/domains/shop.example", {"trusted": False, "open_tracking": True})
    [domain] = await world.listed("/domains")
    assert domain["open_tracking"] is True and domain["may_send"] is False
    for relayed in ("shop.example", "*"):
        await world.restart(relay_domains=(relayed,))
        assert await in_workspace(world, domains.sender_problem, SENDER) is None


def test_domains_from_the_command_line(tmp_path, nameserver):
    with Server(tmp_path) as server:
        added = server.command("domains", "add", "shop.example", "--clicks", check=True).stdout
        check = "domains", "verify", "shop.example", "--nameserver", nameserver.address
        refused = server.command(*check)
        assert refused.returncode == 1 and "no TXT record" in refused.stderr
        domain = json.loads(server.command("domains", "show", "shop.example", "--json").stdout)
        assert domain["records"][0]["value"] in added
        nameserver.publish_key(domain)
        server.command(*check, check=True)
        assert "opens and clicks" in server.command("domains", "track", "shop.example", "--opens").stdout
        assert "trusted" in server.command("domains", "trust", "relay.example").stdout
        server.command("domains", "remove", "shop.example", check=True)
        listing = server.command("domains", "list").stdout
        assert "relay.example" in listing and "shop.example" not in listing
        server.client().save_connection("resend", "resend_reports")
        assert "/reports/resend/" in server.command("domains", "reports").stdout
