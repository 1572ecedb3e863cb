import traceback

import pytest

from ensue.outbound.smtp_url import SmtpServer, parse_smtp_url


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://Mail.example", SmtpServer("mail.example", 587, False)),
        ("smtps://a%40b:p%2F%3A+@mail.example/", SmtpServer("mail.example", 465, True, "a@b", "p/:+")),
        ("smtp://a@b:p@[::1]:25", SmtpServer("::1", 25, False, "a@b", "p")),
    ],
)
def test_reads(url, expected):
    assert parse_smtp_url(url) == expected


def test_repr_hides_the_password():
    assert "hunter2" not in repr(parse_smtp_url("smtp://a:hunter2@b"))


@pytest.mark.parametrize(
    "url",
    [
        "a:hunter2@b",
        "http://a:hunter2@b",
        "smtp://a:hunter2",
        "smtp://a:hunter2@",
        "smtp://a:hunter2/x@b",
        "smtp://a:12#hunter2@b",
        "smtp://a:[hunter2]@b:x",
        "smtp://a:hunter2@b:0",
        "smtp://hunter2@b",
    ],
)
def test_errors_hide_the_password(url):
    with pytest.raises(ValueError, match="An SMTP URL looks like") as caught:
        parse_smtp_url(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
