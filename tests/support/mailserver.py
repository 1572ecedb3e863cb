"""A loopback SMTP server that records mail and replies as scripted."""

import asyncio
import email
import email.policy
import ssl
from dataclasses import dataclass
from email.message import EmailMessage
from functools import cached_property
from typing import Any
from urllib.parse import quote

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session

from tests.support.receiver import DROP, BackgroundServer, Drop, Script

__all__ = ["DROP", "MailServer", "Message"]

Reply = int | str | Drop  # a code, a whole line such as "550 5.1.1 No such user", or DROP


@dataclass(frozen=True)
class Message:
    sender: str
    recipients: list[str]
    content: bytes
    options: list[str]  # of MAIL FROM
    encrypted: bool
    client_port: int  # the same for messages that shared a connection

    @cached_property
    def parsed(self) -> EmailMessage:
        return email.message_from_bytes(self.content, policy=email.policy.default)

    @property
    def subject(self) -> str:
        return str(self.parsed["Subject"])

    @property
    def text(self) -> str | None:
        return self._body("plain")

    @property
    def html(self) -> str | None:
        return self._body("html")

    def _body(self, subtype: str) -> str | None:
        part = self.parsed.get_body((subtype,))
        return None if part is None else part.get_content().replace("\r\n", "\n")


class MailServer(BackgroundServer[Message]):
    """With `login` it requires that user and password. With `tls` it offers STARTTLS, unless `implicit_tls`."""

    def __init__(
        self,
        *,
        login: tuple[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
        implicit_tls: bool = False,
        smtputf8: bool = True,
    ) -> None:
        super().__init__()
        self.login_attempts = 0
        self._login = login
        self._tls = tls
        self._implicit_tls = implicit_tls
        self._smtputf8 = smtputf8
        self._scripts: dict[str, Script[Reply]] = {}
        self._connections: set[SMTP] = set()

    @property
    def url(self) -> str:
        credentials = ":".join(quote(part, safe="") for part in self._login) + "@" if self._login else ""
        return f"{'smtps' if self._implicit_tls else 'smtp'}://{credentials}127.0.0.1:{self.port}"

    @property
    def messages(self) -> list[Message]:
        """The mail that was accepted, or received in full before a drop."""
        return self._received

    def answer_rcpt(self, *replies: Reply, to: str | None = None) -> None:
        """Reply to RCPT (for one address, or any) with these in turn, the last one repeating."""
        self._scripts[f"RCPT {to}" if to else "RCPT"] = Script(*replies)

    def answer_data(self, *replies: Reply) -> None:
        """Reply to the final dot. DROP keeps the mail and closes the line without a word."""
        self._scripts["DATA"] = Script(*replies)

    def answer_data_start(self, *replies: Reply) -> None:
        """Reply to the DATA command itself, where 354 carries on."""
        self._scripts["DATA start"] = Script(*replies)

    def answer_mail(self, *replies: Reply) -> None:
        self._scripts["MAIL"] = Script(*replies)

    def answer_quit(self, *replies: Reply) -> None:
        self._scripts["QUIT"] = Script(*replies)

    def wait_for_no_connections(self, timeout: float = 60) -> None:
        self._wait(lambda: not self._connections, timeout, lambda: f"{len(self._connections)} did not close")

    async def handle_MAIL(self, server: SMTP, _: Session, envelope: Envelope, address: str, options: list[str]) -> str:
        reply = self._reply(server, "MAIL")
        if reply.startswith("2"):
            envelope.mail_from = address
            envelope.mail_options.extend(options)
        return reply

    async def handle_RCPT(self, server: SMTP, _: Session, envelope: Envelope, address: str, options: list[str]) -> str:
        reply = self._reply(server, f"RCPT {address}" if f"RCPT {address}" in self._scripts else "RCPT")
        if reply.startswith("2"):
            envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        reply = self._next("DATA")
        if isinstance(reply, Drop) or str(reply).startswith("2"):
            self._record(
                Message(
                    sender=envelope.mail_from,
                    recipients=envelope.rcpt_tos,
                    content=envelope.original_content,
                    options=envelope.mail_options,
                    encrypted=server.transport.get_extra_info("sslcontext") is not None,
                    client_port=session.peer[1],
                )
            )
        await self._released.wait()
        return _carry_out(server, reply)

    async def handle_QUIT(self, server: SMTP, *_: object) -> str:
        return self._reply(server, "QUIT", 221)

    def _next(self, step: str, default: int = 250) -> Reply:
        return self._scripts[step].next() if step in self._scripts else default

    def _reply(self, server: SMTP, step: str, default: int = 250) -> str:
        return _carry_out(server, self._next(step, default))

    def _authenticate(self, server: SMTP, session: Session, envelope: Envelope, how: str, given: LoginPassword) -> Any:
        self.login_attempts += 1
        return AuthResult(success=(given.login.decode(), given.password.decode()) == self._login, handled=False)

    async def _listen(self) -> asyncio.Server:
        tls = self._tls if self._implicit_tls else None
        return await self._loop.create_server(lambda: _Conversation(self), "127.0.0.1", 0, ssl=tls, backlog=1024)

    def _abort_connections(self) -> None:
        for connection in list(self._connections):
            connection.transport.abort()


class _Conversation(SMTP):
    def __init__(self, owner: MailServer) -> None:
        self._owner = owner
        super().__init__(
            owner,
            hostname="localhost",
            loop=owner._loop,
            enable_SMTPUTF8=owner._smtputf8,
            tls_context=None if owner._implicit_tls else owner._tls,
            authenticator=owner._authenticate,
            auth_require_tls=False,
        )
        self._auth_required = owner._login is not None  # as an argument, it warns about logins without TLS

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._owner._connections.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        with self._owner._changed:
            self._owner._connections.discard(self)
            self._owner._changed.notify_all()

    async def smtp_DATA(self, arg: str) -> None:
        reply = self._owner._reply(self, "DATA start", 354)
        await (super().smtp_DATA(arg) if reply.startswith("354") else self.push(reply))


def _carry_out(server: SMTP, reply: Reply) -> str:
    if isinstance(reply, Drop):
        server.transport.write(reply.after)
        server.transport.close()
        raise asyncio.CancelledError  # how aiosmtpd itself ends a conversation
    return reply if isinstance(reply, str) else f"{reply} {'OK' if reply < 400 else 'Refused'}"
