"""The authenticated caller of a route, with its ways to read the request and reach the engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

import msgspec
from cachetools import TTLCache
from fastapi import Depends, Query, Request

from ensue.core import access
from ensue.core.access import Actor, Permission
from ensue.core.errors import Invalid, Refused, TooLarge
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.language.jsoncodec import loads
from ensue.store.paging import Paging
from ensue.store.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")

MEGABYTE = 1024 * 1024
_KEY_MEMORY_S = 2  # how long another process may go on accepting a revoked key


class Unauthenticated(Refused):
    pass


class Authenticator:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.known: TTLCache[str, Actor] = TTLCache(1000, _KEY_MEMORY_S)

    async def admit(self, request: Request, permission: Permission) -> "Caller":
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not key:
            raise Unauthenticated("Send an API key, as the header 'Authorization: Bearer <key>'.")
        actor = self.known.get(key)
        if actor is None:
            actor = await self.engine.read(lambda tx: access.authenticate(tx, key.strip()))
            if actor is None:
                raise Unauthenticated("This API key is not known, or has been revoked.")
            self.known[key] = actor
        actor.require(permission)
        return Caller(self.engine, actor, request)


@dataclass(slots=True)
class Caller:
    engine: Engine
    actor: Actor
    request: Request

    @property
    def services(self) -> Services:
        return self.engine.services

    async def read(
        self, service: Callable[Concatenate[Transaction, Actor, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.engine.read(lambda tx: service(tx, self.actor, *args, **kwargs))

    async def write(
        self, service: Callable[Concatenate[Transaction, Actor, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.engine.write(lambda tx: service(tx, self.actor, *args, **kwargs))

    async def json(self, what: str = "request", limit: int = MEGABYTE, max_depth: int = 64) -> Any:
        return loads(await read_body(self.request, what, limit), max_depth=max_depth)

    async def body(self, model: type[T]) -> T:
        try:
            return msgspec.convert(loads(await read_body(self.request, "request", MEGABYTE) or b"{}"), model)
        except msgspec.ValidationError as error:
            raise Invalid(f"The request is not valid: {error}") from error


async def read_body(request: Request, what: str, limit: int) -> bytes:
    """Read a body, refusing it as soon as it is known to be too large."""
    chunks, size = [], 0
    if int(request.headers.get("content-length") or 0) <= limit:
        async for chunk in request.stream():
            chunks.append(chunk)
            size += len(chunk)
            if size > limit:
                break
        else:
            return b"".join(chunks)
    raise TooLarge(f"The {what} is larger than the limit of {limit // MEGABYTE} MB.")


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _paging(limit: Annotated[int, Query(ge=1, le=1000)] = 50, cursor: str | None = None) -> Paging:
    return Paging(limit, cursor)


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.authenticator.engine
    return engine


RunningEngine = Annotated[Engine, Depends(_engine)]  # for routes that have no caller
Door = Annotated[Caller, Depends(_caller)]
Paged = Annotated[Paging, Depends(_paging)]
