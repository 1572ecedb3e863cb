"""Keeping a connection's OAuth 2 tokens. A refresh token may work only once, so one caller at a time refreshes."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import msgspec

from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.core.keyring import Keyring
from ensue.engine.retention import Sweep
from ensue.engine.services import Services
from ensue.features.data.tables import Grant
from ensue.features.data.token_endpoint import TIMEOUT_S, Tokens, request_tokens
from ensue.language.jsoncodec import dumps
from ensue.store.dialect import StoreUnavailable
from ensue.store.transaction import Transaction

Write = Callable[[Callable[[Transaction], Any]], Awaitable[Any]]

_LEASE_MS = 6 * TIMEOUT_S * 1000
_LOOK_EVERY_S = 0.1
_LOOKS = 50
_STORE_EVERY_S = 1
_STORES = 60

# Callers in one process share a renewal, and its failure. The lease on the grant's row keeps other processes out.
_renewals: WeakValueDictionary[tuple[int, str], asyncio.Task[Tokens]] = WeakValueDictionary()


class TokenSource:
    def __init__(self, services: Services, write: Write, workspace_id: int, settings: Mapping[str, Any]) -> None:
        self._services = services
        self._write = write
        self._settings = settings
        self._key = workspace_id, _grant_id(services.keyring, workspace_id, settings)
        self._place = f"grant {self._key[1]}"

    async def tokens(self, refused: Tokens | None = None) -> Tokens:
        """Tokens that have not expired, and are newer than the `refused` ones."""
        if usable := self._usable(await self._read(), refused):
            return usable
        shared = id(self._services), self._key[1]
        renewal = _renewals.get(shared)
        if renewal is not None and not renewal.done():
            tokens = await asyncio.shield(renewal)
            is_wanted = tokens != refused and tokens.scope == self._settings.get("scope")
            return tokens if is_wanted else await self.tokens(refused)
        renewal = _renewals[shared] = asyncio.create_task(self._renew(refused))
        return await asyncio.shield(renewal)  # a refresh that is cut short may lose the new token

    async def has_moved_on(self, used: Tokens) -> bool:
        """Whether another caller's refresh may be what made these tokens fail."""
        grant = await self._read()
        return grant is not None and (self._is_leased(grant) or self._open(grant) != used)

    async def _renew(self, refused: Tokens | None) -> Tokens:
        for _ in range(_LOOKS):
            grant = await self._read()
            if usable := self._usable(grant, refused):
                return usable
            if grant is not None and self._is_leased(grant):
                await asyncio.sleep(_LOOK_EVERY_S)
            elif leased := await _or_retry_later(self._write(partial(self._lease, refused=refused))):
                return await self._refresh(leased)
        raise Fault("Another process is still refreshing the connection's OAuth token", "passing")

    async def _refresh(self, leased: Grant) -> Tokens:
        old = self._open(leased)
        try:
            refresh_token = old.refresh_token if old else self._settings.get("refresh_token")
            tokens = await request_tokens(self._services, self._settings, refresh_token)
        except Fault:
            await _or_retry_later(self._write(partial(_release, leased=leased)))
            raise
        sealed = self._services.keyring.seal(dumps(tokens), self._place)
        for _ in range(_STORES):  # this may be the only copy of the refresh token, so it outwaits a short outage
            try:
                await self._write(lambda tx: tx.upsert([Grant(*self._key, sealed, 0, tx.now)]))
                return tokens
            except StoreUnavailable:
                await asyncio.sleep(_STORE_EVERY_S)
        raise Fault("The new OAuth token could not be stored", "passing")

    def _lease(self, tx: Transaction, refused: Tokens | None) -> Grant | None:
        tx.insert_new([Grant(*self._key, None, 0, tx.now)])
        grant = tx.get(Grant, *self._key, lock="wait")
        if grant is None or self._is_leased(grant) or self._usable(grant, refused):
            return None
        grant.leased_until = tx.now + _LEASE_MS
        tx.upsert([grant])
        return grant

    async def _read(self) -> Grant | None:
        def reading() -> Grant | None:
            with self._services.database.read() as tx:
                return tx.get(Grant, *self._key)

        grant: Grant | None = await _or_retry_later(asyncio.to_thread(reading))
        return grant

    def _is_leased(self, grant: Grant) -> bool:
        return grant.leased_until > self._services.clock.now()

    def _open(self, grant: Grant | None) -> Tokens | None:
        if grant is None or grant.sealed is None:
            return None
        return msgspec.json.decode(self._services.keyring.open(grant.sealed, self._place), type=Tokens)

    def _usable(self, grant: Grant | None, refused: Tokens | None) -> Tokens | None:
        tokens = self._open(grant)
        if tokens is None or tokens == refused or tokens.scope != self._settings.get("scope"):
            return None
        return tokens if tokens.renew_at is None or tokens.renew_at > self._services.clock.now() else None


def sweep(sweep: Sweep) -> None:
    """Forget the old tokens of connections that were removed or given other credentials."""
    tx, keyring, workspace_id = sweep.tx, sweep.services.keyring, sweep.workspace_id
    if old := {grant.id for grant in tx.fetch(Grant, [(workspace_id,)]) if grant.updated_at < sweep.cutoff}:
        for connection in connections.every(tx, workspace_id):
            old.discard(_grant_id(keyring, workspace_id, connections.settings_of(keyring, connection)))
        tx.delete(Grant, [(workspace_id, grant_id) for grant_id in old])


def _grant_id(keyring: Keyring, workspace_id: int, settings: Mapping[str, Any]) -> str:
    """Named by the refresh token first given, so that saving a connection again does not go back to that spent one."""
    names = ("refresh_token",) if settings.get("refresh_token") else ("client_secret", "scope", "audience")
    return keyring.digest("grant", dumps([workspace_id, *map(settings.get, ("token_url", "client_id", *names))]))


def _release(tx: Transaction, leased: Grant) -> None:
    grants = Grant.table.c
    ours = grants.workspace_id == leased.workspace_id, grants.id == leased.id
    tx.execute(Grant.table.update().where(*ours, grants.leased_until == leased.leased_until).values(leased_until=0))


async def _or_retry_later(storing: Awaitable[Any]) -> Any:
    try:
        return await storing
    except StoreUnavailable as outage:
        raise Fault(f"No OAuth token: the database is unavailable ({outage})", "passing") from None
