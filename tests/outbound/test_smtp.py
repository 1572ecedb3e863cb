import asyncio

import pytest

from ensue.catalog.outcomes import Fault
from ensue.outbound.guard import AddressGuard
from ensue.outbound.mime import build_mail
from ensue.outbound.smtp import PooledSmtp
from ensue.outbound.transports import Mail
from tests.outbound.closing import closing
from tests.support.mailserver import DROP, MailServer
from tests.support.receiver import Drop

MAIL = Mail("shop@example.com", ["a@example.com"], b"Subject: Hi\r\n\r\n.\r\nBye\r\n")
TO_TWO = Mail(MAIL.sender, ["a@example.com", "b@example.com"], MAIL.content)
LOOPBACK = AddressGuard(["127.0.0.1"])
LOGIN = ("me@example.com", "p/ä:ss")

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.fixture
def server():
    with MailServer() as server:
        yield server


@pytest.fixture
async def smtp(client_tls):
    async with closing(PooledSmtp(LOOPBACK, tls_context=client_tls)) as smtp:
        yield smtp


async def fault_of(smtp, url, mail=MAIL):
    with pytest.raises(Fault) as caught:
        await smtp.send(url, mail, guarded=True)
    return caught.value


async def test_sends_exact_bytes_over_one_connection(smtp, server):
    assert [await smtp.send(server.url, MAIL, guarded=True) for _ in range(2)] == ["250 OK"] * 2
    first, second = server.wait_for(2)
    assert Mail(first.sender, first.recipients, first.content) == MAIL
    assert first.client_port == second.client_port


async def test_concurrent_sends_do_not_share_a_connection(smtp, server):
    server.hold()
    sends = asyncio.gather(*(smtp.send(server.url, MAIL, guarded=True) for _ in range(5)))
    assert len({message.client_port for message in await server.until(5)}) == 5
    server.release()
    await sends


@pytest.mark.parametrize(
    "go_stale",
    [
        lambda server: server.drop_connections(),
        lambda server: server.answer_mail(421, 250),
        lambda server: server.answer_mail("554 Too many messages", 250),
        lambda server: server.answer_rcpt(DROP, 250),
        lambda server: server.answer_data_start(DROP, 354),
    ],
)
async def test_a_stale_connection_is_replaced(smtp, server, go_stale):
    await smtp.send(server.url, MAIL, guarded=True)
    go_stale(server)
    assert await smtp.send(server.url, MAIL, guarded=True) == "250 OK"
    assert len(server.messages) == 2


async def test_idle_connections_are_closed(server):
    async with closing(PooledSmtp(LOOPBACK, idle_timeout=0)) as smtp:
        await smtp.send(server.url, MAIL, guarded=True)
        await asyncio.to_thread(server.wait_for_no_connections)


async def test_a_failed_quit_is_no_fault(smtp, server):
    server.answer_quit(DROP)
    assert await smtp.send(server.url, MAIL, guarded=True) == "250 OK"
    await smtp.close()


@pytest.mark.parametrize("step", ["mail", "rcpt", "data_start", "data"])
@pytest.mark.parametrize(("code", "kind"), [(421, "passing"), (451, "passing"), (550, "permanent")])
async def test_refusals(smtp, server, step, code, kind):
    getattr(server, f"answer_{step}")(f"{code} Not today")
    fault = await fault_of(smtp, server.url)
    assert (fault.kind, fault.status, server.messages) == (kind, code, [])
    assert "Not today" in fault.message


@pytest.mark.parametrize("step", ["mail", "rcpt", "data_start"])
async def test_a_drop_before_the_final_dot_is_passing(smtp, server, step):
    getattr(server, f"answer_{step}")(DROP)
    assert (await fault_of(smtp, server.url)).kind == "passing"


async def test_a_drop_in_the_middle_of_the_content_is_passing(smtp, server):
    server.answer_data_start(Drop(after=b"354 Go on\r\n"))
    larger_than_socket_buffers = Mail(MAIL.sender, MAIL.recipients, (b"x" * 900 + b"\r\n") * 20_000)
    assert (await fault_of(smtp, server.url, larger_than_socket_buffers)).kind == "passing"


@pytest.mark.parametrize("ending", [DROP, Drop(after=b"what?\r\n")])
@pytest.mark.parametrize("encrypted", [False, True])
async def test_a_drop_after_the_final_dot_is_unknown_and_not_resent(smtp, server_tls, ending, encrypted):
    with MailServer(tls=server_tls if encrypted else None) as server:
        server.answer_data(250, ending, 250)
        await smtp.send(server.url, MAIL, guarded=True)
        assert (await fault_of(smtp, server.url)).kind == "unknown"
        assert len(server.messages) == 2


async def test_a_timeout_after_the_final_dot_is_unknown(smtp, server, monkeypatch):
    loop = asyncio.get_running_loop()
    server.hold()
    sending = asyncio.create_task(fault_of(smtp, server.url))
    await server.until(1)
    clock = loop.time
    monkeypatch.setattr(loop, "time", lambda: clock() + 601)
    fault = await sending
    assert fault.kind == "unknown"
    assert "timed out" in fault.message


async def test_a_cancelled_send_leaves_no_connection(smtp, server):
    server.hold()
    sending = asyncio.create_task(smtp.send(server.url, MAIL, guarded=True))
    await server.until(1)
    sending.cancel()
    await asyncio.to_thread(server.wait_for_no_connections)


async def test_partly_refused_recipients_are_reported(smtp, server):
    server.answer_rcpt("550 No such user", to="b@example.com")
    assert await smtp.send(server.url, TO_TWO, guarded=True) == "250 OK; refused b@example.com: 550 No such user"
    assert server.messages[0].recipients == ["a@example.com"]


async def test_one_recipient_worth_retrying_makes_a_refusal_passing(smtp, server):
    server.answer_rcpt(550, 450)
    assert (await fault_of(smtp, server.url, TO_TWO)).kind == "passing"


async def test_no_connection_is_passing(smtp, closed_port):
    fault = await fault_of(smtp, f"smtp://127.0.0.1:{closed_port}")
    assert fault.kind == "passing"
    assert "connection refused" in fault.message


async def test_bad_input_is_permanent(smtp, server):
    assert (await fault_of(smtp, "nonsense")).kind == "permanent"
    for recipients in [[], ["a\x00@example.com"]]:
        assert (await fault_of(smtp, server.url, Mail(MAIL.sender, recipients, b""))).kind == "permanent"


@pytest.mark.parametrize("implicit_tls", [False, True])
async def test_login_over_verified_tls(smtp, server_tls, implicit_tls):
    with MailServer(login=LOGIN, tls=server_tls, implicit_tls=implicit_tls) as server:
        async with closing(PooledSmtp(LOOPBACK)) as untrusting:
            assert "certificate is not trusted" in (await fault_of(untrusting, server.url)).message
        assert server.login_attempts == 0
        await smtp.send(server.url, MAIL, guarded=True)
        assert server.messages[0].encrypted


async def test_a_refused_login_is_unauthorized(smtp):
    with MailServer(login=LOGIN) as server:
        fault = await fault_of(smtp, f"smtp://me:wrong@127.0.0.1:{server.port}")
    assert (fault.kind, fault.status) == ("unauthorized", 535)


async def test_only_loopback_gets_a_password_without_tls(smtp, monkeypatch):
    with MailServer(login=LOGIN) as server:
        with monkeypatch.context() as patch:
            patch.setattr("ensue.outbound.smtp_connection.is_loopback", lambda host: False)
            assert "no STARTTLS" in (await fault_of(smtp, server.url)).message
        assert server.login_attempts == 0
        assert await smtp.send(server.url, MAIL, guarded=True) == "250 OK"


async def test_international_addresses_need_smtputf8(smtp, server):
    mail = build_mail(
        sender="shop@example.com",
        to=["Zoe <zoë@example.com>"],
        subject="Grüße",
        html=None,
        text="Grüße",
        reply_to=None,
        message_id="1@example.com",
        date_ms=0,
    )
    await smtp.send(server.url, mail, guarded=True)
    [message] = server.messages
    assert (message.recipients, message.subject, message.text) == (["zoë@example.com"], "Grüße", "Grüße\n")
    assert "SMTPUTF8" in message.options
    assert 'To: "Zoe" <zoë@example.com>\r\n'.encode() in message.content
    with MailServer(smtputf8=False) as old_server:
        fault = await fault_of(smtp, old_server.url, mail)
    assert fault.kind == "permanent"
    assert "SMTPUTF8" in fault.message


async def test_a_guarded_mail_never_reaches_an_internal_server_even_over_an_open_connection(server):
    async with closing(PooledSmtp(AddressGuard())) as smtp:
        await smtp.send(server.url, MAIL, guarded=False)
        assert "not a public address" in (await fault_of(smtp, server.url)).message
    assert len(server.messages) == 1
