import asyncio
import json
import os
import pty
import subprocess

import pytest

from tests.support.fake_slack import TOKEN, FakeSlack
from tests.support.mailserver import MailServer
from tests.support.receiver import DROP
from tests.support.server import COMMAND, Server

one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)  # where the test adds no SQL


async def save(world, kind, **settings):
    await world.api("PUT", "/connections/it", {"kind": kind, "settings": settings})


async def check(world):
    found = await world.api("POST", "/connections/it/check")
    return found["ok"], bool(found["connection"]["broken"])


async def test_only_a_refusal_breaks_a_connection_and_only_success_mends_it(world, receiver):
    await save(world, "http", base_url=receiver.url, token="the-token", check_path="/me")
    receiver.answer("/me", 500, 401, 404, DROP, DROP, 200)  # the client repeats a GET once on a reused line
    found = [await check(world) for _ in range(4)]
    assert found == [(False, False), (False, True), (False, True), (False, True)]
    assert await check(world) == (True, False)
    assert {(each.method, each.headers["authorization"]) for each in receiver.requests} == {("GET", "Bearer the-token")}


async def test_a_check_of_replaced_settings_does_not_break_the_new_ones(world, receiver):
    await save(world, "http", base_url=receiver.url, token="old", check_path="/me")
    receiver.answer("/me", 401)
    receiver.hold()
    checking = asyncio.create_task(check(world))
    await receiver.until(1)
    await save(world, "http", base_url=receiver.url, token="new")
    receiver.release()
    assert await checking == (False, False)


@one_database
async def test_what_cannot_be_checked_says_so(world, receiver):
    await world.api("POST", "/connections/it/check", expect=404)
    await save(world, "http", base_url=receiver.url)
    assert "check_path" in (await world.api("POST", "/connections/it/check", expect=409))["detail"]
    await save(world, "resend_reports", secret="whsec_" + "A" * 32)
    assert "nothing to check" in (await world.api("POST", "/connections/it/check", expect=409))["detail"]
    assert not receiver.requests


@one_database
async def test_a_mail_server_is_logged_in_to_and_sent_nothing(world):
    with MailServer(login=("ann", "right")) as server:
        await save(world, "smtp", url=server.url.replace("right", "wrong"))
        assert await check(world) == (False, True)
        await save(world, "smtp", url=server.url)
        found = await world.api("POST", "/connections/it/check")
        assert found["detail"] == f"The mail server 127.0.0.1:{server.port}, logged in"
        assert not server.messages


def at_a_terminal(server, typed, *arguments):
    """Gives all that the terminal showed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = server.env | {"ENSUE_URL": server.url}
    with subprocess.Popen([*COMMAND, *arguments], env=env, start_new_session=True, **streams):
        shown = b""
        while b":" not in shown:
            shown += os.read(ours, 1000)
        os.write(ours, f"{typed}\n".encode())
    shown += os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


def test_the_commands_take_secrets_without_showing_them(tmp_path):
    (tmp_path / "token").write_text("xoxb-revoked\n")
    with Server(tmp_path) as server, FakeSlack() as slack:
        add = ("connections", "add", "team", "slack", f"base_url={slack.url}/api")
        pasted = server.invoke(*add, TOKEN)
        assert pasted.exit_code == 1 and "token, base_url" in pasted.stderr and TOKEN not in pasted.stderr
        server.invoke(*add, f"token=@{tmp_path}/token")
        refused = server.invoke("connections", "check", "team")
        assert (refused.exit_code, refused.stderr) == (1, "team is broken: Slack answered invalid_auth\n")
        assert slack.requests[0].headers["authorization"] == "Bearer xoxb-revoked"
        assert TOKEN not in server.invoke(*add, "token=-", "--json", input=f"{TOKEN}\n").stdout
        assert json.loads(server.invoke("connections", "check", "team", "--json").stdout)["ok"]
        server.invoke("connections", "remove", "team")
        shown = at_a_terminal(server, TOKEN, *add)
        assert "team: saved" in shown and TOKEN not in shown
        listed = server.invoke("connections", "list").stdout
        assert slack.url in listed and TOKEN not in listed + str(server.log)
