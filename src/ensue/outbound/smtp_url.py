"""Reads an SMTP URL. Messages never quote it, since a mistyped one can put the password anywhere."""

from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from ensue.outbound.hosts import canonical_host, host_and_port

_DEFAULT_PORTS = {"smtp": 587, "smtps": 465}
_FORM = "An SMTP URL looks like smtp://user:password@host:587 or smtps://user:password@host:465"
_ENCODING_HINT = "percent-encode any / ? # [ ] in the user name or password"


@dataclass(frozen=True)
class SmtpServer:
    host: str
    port: int
    implicit_tls: bool
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    guarded: bool = False  # part of its identity, so that it never takes over an unguarded connection

    @property
    def address(self) -> str:
        return host_and_port(self.host, self.port)


def parse_smtp_url(url: str) -> SmtpServer:
    try:
        parts = urlsplit(url.strip())
        host, port = canonical_host(parts.hostname or ""), parts.port
    except ValueError:
        raise ValueError(f"{_FORM}; this one has no valid host and port ({_ENCODING_HINT})") from None
    if parts.scheme not in _DEFAULT_PORTS:
        raise ValueError(f"{_FORM}; this one has another scheme")
    if parts.path not in ("", "/") or parts.query or parts.fragment:
        raise ValueError(f"{_FORM}; nothing may follow the port ({_ENCODING_HINT})")
    if port == 0:
        raise ValueError(f"{_FORM}; the port cannot be 0")
    if bool(parts.username) != bool(parts.password):
        raise ValueError(f"{_FORM}; give both a user name and a password, or neither")
    return SmtpServer(
        host=host,
        port=port or _DEFAULT_PORTS[parts.scheme],
        implicit_tls=parts.scheme == "smtps",
        username=unquote(parts.username) if parts.username else None,
        password=unquote(parts.password) if parts.password else None,
    )
