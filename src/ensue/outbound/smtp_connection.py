"""One conversation with a mail server, and what each way of failing means for the mail."""

import asyncio
import socket
import ssl
from contextlib import suppress

import aiohappyeyeballs
import aiosmtplib

from ensue.catalog.outcomes import Fault, FaultKind
from ensue.outbound.causes import describe_cause
from ensue.outbound.guard import AddressGuard
from ensue.outbound.hosts import is_loopback
from ensue.outbound.smtp_replies import Refusal, Stage
from ensue.outbound.smtp_url import SmtpServer
from ensue.outbound.transports import Mail

_END_OF_DATA = b"\r\n.\r\n"
_QUIT_TIMEOUT = 2
_FAILURES = (aiosmtplib.SMTPException, OSError)


class NotStarted(Fault):
    """The mail was not taken, perhaps only because this connection is worn out."""


class SmtpConnection:
    def __init__(self, server: SmtpServer, tls_context: ssl.SSLContext, timeout: float, data_timeout: float) -> None:
        self._server = server
        self._name = f"The mail server {server.address}"
        self._timeout = timeout
        self._data_timeout = data_timeout
        self._last_written = b""
        self._client = aiosmtplib.SMTP(
            hostname=server.host,
            use_tls=server.implicit_tls,
            start_tls=False if server.implicit_tls else None,  # None: when offered
            tls_context=tls_context,
            timeout=timeout,
        )

    async def open(self, guard: AddressGuard) -> None:
        try:
            await self._client.connect(sock=await asyncio.wait_for(self._dial(guard), self._timeout))
            await self._greet()
            await self._log_in()
        except _FAILURES as error:
            if isinstance(error, aiosmtplib.SMTPResponseException) and error.code >= 400:
                raise self._refusal("connection", error) from None
            raise Fault(f"{self._name} could not be reached: {_cause(error)}", "passing") from None
        self._watch_writes()

    async def send(self, mail: Mail) -> str:
        self._last_written = b""
        try:
            refused = await self._send_envelope(mail)
            reply = await self._send_content(mail.content)
        except _FAILURES as error:
            raise self._fault_for(error) from None
        return "; ".join([reply, *(f"refused {each.recipient}: {_reply_text(each)}" for each in refused)])

    async def quit(self) -> None:
        """Say goodbye if possible. Whatever was accepted stays accepted."""
        try:
            with suppress(*_FAILURES):
                await self._client.quit(timeout=_QUIT_TIMEOUT)
        finally:
            self.drop()

    def drop(self) -> None:
        self._client.close()

    async def _dial(self, guard: AddressGuard) -> socket.socket:
        """The very addresses that were checked, so that no later DNS answer can change them."""
        server = self._server
        found = await asyncio.get_running_loop().getaddrinfo(server.host, server.port, type=socket.SOCK_STREAM)
        for *_, address in found if server.guarded else ():
            guard.check(server.host, str(address[0]), server.port)
        return await aiohappyeyeballs.start_connection(found)

    async def _greet(self) -> None:
        if not self._client.is_ehlo_or_helo_needed:  # starting TLS makes it needed again
            return
        try:
            await self._client.ehlo()
        except aiosmtplib.SMTPHeloError:
            await self._client.helo()

    async def _log_in(self) -> None:
        server = self._server
        if server.username is None or server.password is None:
            return
        if self._client.get_transport_info("sslcontext") is None and not is_loopback(server.host):
            raise Fault(f"{self._name} offers no STARTTLS, so the password was not sent; try smtps:// or another port")
        if not self._client.supported_auth_methods:
            raise Fault(f"{self._name} offers no way to log in with a password", "unauthorized")
        try:
            await self._client.login(server.username, server.password)
        except aiosmtplib.SMTPAuthenticationError as error:
            raise self._refusal("login", error, lasting="unauthorized") from None

    def _watch_writes(self) -> None:
        """aiosmtplib raises the same errors before and after the final dot, yet only the former are safe to retry."""
        protocol = self._client.protocol
        if protocol is None:
            return
        write = protocol.write

        def write_and_remember(data: bytes) -> None:
            write(data)
            keep = len(_END_OF_DATA)
            self._last_written = (self._last_written + data[-keep:])[-keep:]

        protocol.write = write_and_remember  # type: ignore[method-assign]

    async def _send_envelope(self, mail: Mail) -> list[aiosmtplib.SMTPRecipientRefused]:
        """Give the recipients that were refused, provided that some were not."""
        if not self._client.is_connected:
            raise aiosmtplib.SMTPServerDisconnected("Connection lost")
        refused = []
        try:
            await self._client.mail(mail.sender, options=self._mail_options(mail), encoding="utf-8")
            for recipient in mail.recipients:
                try:
                    await self._client.rcpt(recipient, encoding="utf-8")
                except aiosmtplib.SMTPRecipientRefused as refusal:
                    if not self._client.is_connected:
                        raise
                    refused.append(refusal)
        except ValueError:
            raise Fault("An address of the mail holds characters that cannot be sent") from None
        if len(refused) == len(mail.recipients):
            # The lowest code, so that one recipient worth retrying makes the fault a passing one.
            mildest = min(refused, key=lambda refusal: refusal.code)
            raise self._refusal("recipient", mildest)
        return refused

    def _mail_options(self, mail: Mail) -> list[str]:
        supports = self._client.supports_extension
        options = [f"SIZE={len(mail.content)}"] if supports("size") else []
        if not mail.content.isascii() and supports("8bitmime"):
            options.append("BODY=8BITMIME")
        if _is_international(mail):
            if not supports("smtputf8"):
                raise Fault(f"{self._name} lacks SMTPUTF8, which an address with non-ASCII letters needs")
            options.append("SMTPUTF8")
        return options

    async def _send_content(self, content: bytes) -> str:
        try:
            return _reply_text(await self._client.data(content, timeout=self._data_timeout))
        except aiosmtplib.SMTPDataError as reply:
            if 200 <= reply.code < 300 and self._last_written == _END_OF_DATA:  # aiosmtplib knows only 250
                return _reply_text(reply)
            raise

    def _fault_for(self, error: Exception) -> Fault:
        ended = self._last_written == _END_OF_DATA
        if isinstance(error, aiosmtplib.SMTPResponseException) and 400 <= error.code < 600:
            at_sender = isinstance(error, aiosmtplib.SMTPSenderRefused)
            fault = self._refusal("sender" if at_sender else "mail", error)
            if at_sender or (error.code == 421 and not ended):
                return NotStarted(fault.message, fault.kind, status=fault.status)
            return fault
        if ended:
            return Fault(f"{self._name} was sent the whole mail but did not confirm it: {_cause(error)}", "unknown")
        return NotStarted(f"{self._name} did not take the mail: {_cause(error)}", "passing")

    def _refusal(
        self, stage: Stage, reply: aiosmtplib.SMTPResponseException, lasting: FaultKind = "permanent"
    ) -> Fault:
        kind = lasting if reply.code >= 500 else "passing"
        what = f"{stage} {reply.recipient}" if isinstance(reply, aiosmtplib.SMTPRecipientRefused) else stage
        text = _reply_text(reply)
        return Refusal(f"{self._name} refused the {what}: {text}", kind, status=reply.code, stage=stage, reply=text)


def _is_international(mail: Mail) -> bool:
    head = mail.content.partition(b"\r\n\r\n")[0]
    return not (head.isascii() and mail.sender.isascii() and all(map(str.isascii, mail.recipients)))


def _reply_text(reply: aiosmtplib.SMTPResponse | aiosmtplib.SMTPResponseException) -> str:
    # Bytes that are not UTF-8 arrive as lone surrogates, which cannot be stored.
    return " ".join([str(reply.code), *reply.message.encode(errors="replace").decode().split()])


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, aiosmtplib.SMTPResponseException):
        return "its reply is not valid SMTP"
    return describe_cause(error) or "the connection was dropped"
