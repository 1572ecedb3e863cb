"""Signatures are checked by Perl's Mail::DKIM, which shares no code with the signer, with the key from loopback DNS."""

import shutil
import subprocess

import pytest

from ensue.features.messaging.deliverability import domains
from ensue.outbound.mime import build_mail
from tests.features.deliverability.support import ANA, in_workspace, verified
from tests.support.steps import mail, trigger

VERIFIER = """
use Mail::DKIM::Verifier;
use Net::DNS;
Mail::DKIM::DNS::resolver(Net::DNS::Resolver->new(
    config_file => "/dev/null", nameservers => ["127.0.0.1"], port => $ARGV[0], udppacketsize => 1232));
binmode STDIN;
my $verifier = Mail::DKIM::Verifier->new(Strict => 1);
$verifier->load(\\*STDIN);
print $verifier->result;
"""


@pytest.fixture
def verdict(nameserver):
    if not shutil.which("perl") or subprocess.run(["perl", "-MMail::DKIM", "-e1"], capture_output=True).returncode:
        pytest.skip("the independent DKIM verifier is missing: install libmail-dkim-perl")

    def verdict(content):
        command = ["perl", "-e", VERIFIER, str(nameserver.port)]
        return subprocess.run(command, input=content, capture_output=True, check=True).stdout.decode()

    return verdict


async def test_mail_from_a_run_passes_and_any_change_to_it_fails(world, smtp, nameserver, verdict):
    await verified(world, nameserver)
    content = {"from": "Café <hi@shop.example>", "subject": "Grüße", "text": "Hello  \n.\n..dots\n\n", "html": "<p>é"}
    await world.apply(trigger(), mail("hello", **content))
    await world.send(email=ANA)
    [message] = smtp.messages
    assert verdict(message.content) == "pass"
    for old, new in (
        (b"Hello", b"Hullo"),
        (b"<hi@shop.example>", b"<ho@shop.example>"),
        (b"List-Unsubscribe: <https://", b"List-Unsubscribe: <https://x"),
        (b"List-Unsubscribe=One-Click", b"List-Unsubscribe=Two-Clicks"),
        (b"DKIM-Signature:", b"Subject: another\r\nDKIM-Signature:"),
        (b"DKIM-Signature:", b"Reply-To: other@example.com\r\nDKIM-Signature:"),
    ):
        assert old in message.content and verdict(message.content.replace(old, new)) == "fail", new


async def test_international_addresses_are_signed_and_a_relay_may_replace_the_id(world, nameserver, verdict):
    await verified(world, nameserver, "bücher.example")
    sender = "zoë@bücher.example"
    parts = {"subject": "long " * 60, "html": None, "text": "", "reply_to": None, "message_id": "a@b", "date_ms": 0}
    sign = await in_workspace(world, domains.signer, sender)
    signed = sign(build_mail(sender=sender, to=["josé@example.com"], **parts).content)
    assert verdict(signed) == verdict(signed.replace(b"<a@b>", b"<c@d>")) == "pass"


async def test_a_domain_longer_than_a_line_is_signed(world, smtp, nameserver, verdict):
    domain = f"{'a' * 60}.{'b' * 60}.example"
    await verified(world, nameserver, domain)
    await world.apply(trigger(), mail("hello", **{"from": f"hi@{domain}"}))
    await world.send(email=ANA)
    assert verdict(smtp.messages[0].content) == "pass"
