import email
import email.policy
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ensue.catalog.outcomes import Fault
from ensue.outbound.mime import build_mail

FIELDS = {
    "sender": "Shop <shop@example.com>",
    "to": ["a@example.com"],
    "subject": "Hi",
    "html": None,
    "text": "Hello",
    "reply_to": None,
    "message_id": "1@example.com",
    "date_ms": 1_700_000_000_000,
}


def build(**changes):
    return build_mail(**FIELDS | changes)


def parse(mail):
    assert mail.content.isascii()
    assert all(len(line) <= 998 and not re.search(rb"[\r\n]", line) for line in mail.content.split(b"\r\n"))
    return email.message_from_bytes(mail.content, policy=email.policy.default)


def test_envelope_and_headers():
    mail = build(to=["A <a@example.com>", "b@bücher.example", "a@EXAMPLE.com"], reply_to="help@example.com")
    assert (mail.sender, mail.recipients) == ("shop@example.com", ["a@example.com", "b@xn--bcher-kva.example"])
    message = parse(mail)
    assert (message["Message-ID"], message["Reply-To"]) == ("<1@example.com>", "help@example.com")
    assert message["Date"] == "Tue, 14 Nov 2023 22:13:20 +0000"


@pytest.mark.parametrize(
    ("text", "html", "types"),
    [
        ("é" * 2000, None, ["text/plain"]),
        (None, "<p>é</p>", ["text/html"]),
        ("a\rb\nFrom c\ud800", "<p>é</p>", ["multipart/alternative", "text/plain", "text/html"]),
        (None, None, ["text/plain"]),
    ],
    ids=["text", "html", "both", "neither"],
)
def test_parts(text, html, types):
    mail = build(text=text, html=html)
    assert [part.get_content_type() for part in parse(mail).walk()] == types
    assert parse(mail)["MIME-Version"] == "1.0"
    assert mail == build(text=text, html=html)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("D'Arcy, Söhne", "D'Arcy, Söhne"),
        ("Doe, Jo", "Doe, Jo"),
        ('"Doe, \\"Jo\\""', 'Doe, "Jo"'),
        ("x <other@example.com>, y", "x <other@example.com>, y"),
        ("=?utf-8?q?x?=", "=?utf-8?q?x?="),
        ("a\r\nBcc: b", "a Bcc: b"),
    ],
)
def test_display_names(typed, name):
    mail = build(to=[f"{typed} <a@b.c>"])
    [address] = parse(mail)["To"].addresses
    assert (address.display_name, address.addr_spec, mail.recipients) == (name, "a@b.c", ["a@b.c"])


@given(st.text(st.characters(codec="utf-8", min_codepoint=32, exclude_characters="\x7f"), max_size=200))
@example("=?utf-8?q?x=0D=0ABcc:_b@example.com?=")
@example("a\u2028b\u2029c\x85d")
@example("x" * 2000)
def test_a_subject_stays_literal(subject):
    assert parse(build(subject=subject))["Subject"] == subject.strip(" ")


def test_a_line_break_in_a_subject_becomes_a_space():
    message = parse(build(subject="Hi\r\nBcc: b@example.com"))
    assert (message["Subject"], message["Bcc"]) == ("Hi Bcc: b@example.com", None)


def test_a_long_unsubscribe_link_is_left_whole():
    link = f"<https://example.com/u/{'x' * 300}>"
    assert f"List-Unsubscribe: {link}\r\n".encode() in build(headers={"List-Unsubscribe": link}).content


@pytest.mark.parametrize(
    "changes",
    [
        *[{"to": [bad]} for bad in ["", "a", "a@", "@b.c", "a b@c.d", "a@b.c, d@e.f", "a\r\n@b.c", "a\u2028@b.c"]],
        {"to": []},
        {"message_id": "a\r\nb"},
        {"headers": {"a b": "c"}},
        {"headers": {"FROM": "c@d.e"}},
    ],
)
def test_bad_input_is_permanent(changes):
    with pytest.raises(Fault) as caught:
        build(**changes)
    assert caught.value.kind == "permanent"
