import pytest

from ensue.catalog.outcomes import Fault
from ensue.features.messaging.deliverability.bounces import is_address_fault
from ensue.outbound.guard import AddressGuard
from ensue.outbound.smtp import PooledSmtp
from ensue.outbound.transports import Mail
from tests.features.deliverability.support import ANA, reported, suppressed
from tests.support.mailserver import MailServer
from tests.support.steps import mail, trigger


async def refusal(url):
    smtp = PooledSmtp(AddressGuard())
    with pytest.raises(Fault) as caught:
        await smtp.send(url, Mail("hi@example.com", [ANA], b"Subject: hi\r\n\r\nhi\r\n"), guarded=False)
    await smtp.close()
    return caught.value


@pytest.mark.parametrize(
    ("stage", "reply", "expected"),
    [
        ("rcpt", "550 5.1.1 No such user", True),
        ("rcpt", "550 5.1.1 <sender@spam.example>: Recipient address rejected: User unknown in relay table", True),
        ("rcpt", "550 5.1.2 Host not found", True),
        ("rcpt", "556 5.1.10 Null MX", True),
        ("rcpt", "550 5.2.1 This account is disabled", True),
        ("rcpt", "550 Unknown user, says 10.5.7.1", True),
        ("data", "550 5.1.1 No such user", True),
        ("rcpt", "450 4.1.1 No such user", False),
        ("rcpt", "550 Refused", False),
        ("rcpt", "550 5.7.1 Unknown user", False),
        ("rcpt", "552 5.2.2 Over quota", False),
        ("rcpt", "550 5.2.1 This user gets mail at too high a rate", False),
        ("rcpt", "550 5.1.0 <hi@example.com>: Sender address rejected: User unknown", False),
        ("rcpt", "553 5.1.8 Domain of address does not exist", False),
        ("rcpt", "550 5.1.1 Blocked as spam", False),
        ("rcpt", "530 5.7.0 Authentication required", False),
        ("mail", "550 5.1.1 No such user", False),
        ("data", "550 Your account is disabled", False),
    ],
)
async def test_only_a_refusal_of_the_address_itself_is_an_address_fault(mailserver, stage, reply, expected):
    getattr(mailserver, f"answer_{stage}")(reply)
    assert is_address_fault(await refusal(mailserver.url)) is expected


async def test_a_refused_login_or_any_other_fault_is_not():
    with MailServer(login=("user", "right")) as server:
        assert not is_address_fault(await refusal(server.url.replace("right", "wrong")))
    assert not is_address_fault(Fault("550 5.1.1", status=550))


async def test_in_a_run_an_address_fault_suppresses_and_a_policy_does_not(world, smtp):
    smtp.answer_rcpt("550 5.1.1 No such user", to=ANA)
    smtp.answer_rcpt("550 5.7.1 Not from you", to="bo@example.com")
    await world.apply(trigger(), mail("hello"))
    await world.send(email=ANA)
    await world.send(email="bo@example.com")
    assert (await suppressed(world), await reported(world)) == ({ANA: "bounce"}, ["email.bounced"])
