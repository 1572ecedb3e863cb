"""Sends mail over connections that are kept for reuse."""

import asyncio
import ssl
from dataclasses import replace

from ensue.catalog.outcomes import Fault
from ensue.outbound.guard import AddressGuard
from ensue.outbound.smtp_connection import NotStarted, SmtpConnection
from ensue.outbound.smtp_url import SmtpServer, parse_smtp_url
from ensue.outbound.transports import Mail


class PooledSmtp:
    """Times are in seconds. `data_timeout` is long, as RFC 5321 advises: giving up leaves the outcome unknown."""

    def __init__(
        self,
        guard: AddressGuard,
        *,
        tls_context: ssl.SSLContext | None = None,
        timeout: float = 60,
        data_timeout: float = 600,
        idle_timeout: float = 20,
    ) -> None:
        self._guard = guard
        self._tls_context = tls_context
        self._timeout = timeout
        self._data_timeout = data_timeout
        self._idle_timeout = idle_timeout
        self._idle: dict[SmtpServer, dict[SmtpConnection, asyncio.TimerHandle]] = {}
        self._goodbyes: set[asyncio.Task[None]] = set()
        self._loading_certificates = asyncio.Lock()
        self._closed = False

    async def send(self, url: str, mail: Mail, *, guarded: bool) -> str:
        try:
            server = replace(parse_smtp_url(url), guarded=guarded)
        except ValueError as error:
            raise Fault(str(error)) from None
        if not mail.recipients:
            raise Fault("The mail has no recipient")
        if idle := self._idle.get(server):
            # The newest, so that spare ones run out their time.
            connection = self._take(server, next(reversed(idle)))
            try:
                return await self._send_over(connection, server, mail)
            except NotStarted:
                pass  # it may have gone stale, and the server has none of this mail
        return await self._send_over(await self._connect(server), server, mail)

    async def check(self, url: str, *, guarded: bool) -> None:
        await (await self._connect(replace(parse_smtp_url(url), guarded=guarded))).quit()

    async def close(self) -> None:
        self._closed = True
        for server, idle in list(self._idle.items()):
            for connection in list(idle):
                self._retire(server, connection)
        await asyncio.gather(*self._goodbyes)

    async def _connect(self, server: SmtpServer) -> SmtpConnection:
        async with self._loading_certificates:
            if self._tls_context is None:
                self._tls_context = await asyncio.to_thread(ssl.create_default_context)
        connection = SmtpConnection(server, self._tls_context, self._timeout, self._data_timeout)
        try:
            await connection.open(self._guard)
        except BaseException:
            connection.drop()
            raise
        return connection

    async def _send_over(self, connection: SmtpConnection, server: SmtpServer, mail: Mail) -> str:
        try:
            reply = await connection.send(mail)
        except BaseException:
            connection.drop()  # it may be in the middle of a mail
            raise
        if self._closed:
            connection.drop()
        else:
            expiry = asyncio.get_running_loop().call_later(self._idle_timeout, self._retire, server, connection)
            self._idle.setdefault(server, {})[connection] = expiry
        return reply

    def _take(self, server: SmtpServer, connection: SmtpConnection) -> SmtpConnection:
        idle = self._idle[server]
        idle.pop(connection).cancel()
        if not idle:
            del self._idle[server]
        return connection

    def _retire(self, server: SmtpServer, connection: SmtpConnection) -> None:
        goodbye = asyncio.create_task(self._take(server, connection).quit())
        self._goodbyes.add(goodbye)
        goodbye.add_done_callback(self._goodbyes.discard)
