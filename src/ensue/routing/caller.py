"""The authenticated caller of a route, with its ways to read the request and reach the engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

import msgspec
from cachetools import TTLCache
from fastapi import Depends, Query, Request

from ensue.core import access, sign_ins
from ensue.core.access import Actor, Permission
from ensue.core.errors import Invalid, Refused, TooLarge
from ensue.core.passwords import Hasher
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.language.jsoncodec import loads
from ensue.routing import browsers
from ensue.store.paging import Paging
from ensue.store.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")

MEGABYTE = 1024 * 1024
_KEY_MEMORY_S = 2  # how long a key may go on being accepted once it has expired, or another process revoked it
SEND_A_KEY = "Send an API key, as the header 'Authorization: Bearer <key>'."


class Unauthenticated(Refused):
    pass


class Authenticator:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.known: TTLCache[str, Actor] = TTLCache(1000, _KEY_MEMORY_S)
        self.hasher = Hasher(engine.services.keyring)

    async def admit(self, request: Request, permission: Permission) -> "Caller":
        header = request.headers.get("authorization")
        actor = await (self._by_key(header) if header else self._by_cookie(request))
        actor.require(permission)
        return Caller(self.engine, actor, request)

    async def _by_cookie(self, request: Request) -> Actor:
        settings = self.engine.services.settings
        if not (token := browsers.session_of(request, settings)):
            raise Unauthenticated(f"{SEND_A_KEY} Or sign in.")
        if request.method not in ("GET", "HEAD"):
            browsers.refuse_other_sites(request, settings, needs_proof=True)
        if (actor := await self.engine.read(lambda tx: sign_ins.authenticate(tx, token))) is None:
            raise Unauthenticated("This sign-in has ended. Sign in again.")
        return actor

    async def _by_key(self, header: str) -> Actor:
        scheme, _, key = header.partition(" ")
        if scheme.lower() != "bearer" or not key:
            raise Unauthenticated(SEND_A_KEY)
        actor = self.known.get(key)
        if actor is None:
            actor = await self.engine.read(lambda tx: access.authenticate(tx, key.strip()))
            if actor is None:
                raise Unauthenticated("This API key is not known, has expired, or has been revoked.")
            self.known[key] = actor
        return actor


@dataclass(slots=True)
class Acting:
    """An actor's way to the engine, whichever door it came by."""

    engine: Engine
    actor: Actor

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


@dataclass(slots=True)
class Caller(Acting):
    request: Request

    async def json(self, what: str = "request", limit: int = MEGABYTE) -> Any:
        return loads(await read_body(self.request, what, limit))

    async def batch(self, limit: int) -> Any:
        return loads(await read_body(self.request, "batch", limit), is_batch=True)

    async def body(self, model: type[T]) -> T:
        return await read_as(self.request, model)


async def read_as(request: Request, model: type[T]) -> T:
    body = await read_body(request, "request", MEGABYTE)
    try:
        given = msgspec.convert(loads(body or b"{}"), model)
    except msgspec.ValidationError as error:
        raise Invalid(f"The request is not valid: {error}") from error
    if rb"\u0000" in body:
        _refuse_nul(given, "body")
    return given


def _refuse_nul(value: Any, name: str) -> None:
    """PostgreSQL can neither store nor seek such text. Free-form data is stored as JSON, so it may hold one."""
    if isinstance(value, str) and "\0" in value:
        raise Invalid(f"'{name}' holds a NUL character.")
    if isinstance(value, list):
        for item in value:
            _refuse_nul(item, name)
    elif isinstance(value, msgspec.Struct):
        for field in msgspec.structs.fields(value):
            if field.type is not Any:
                _refuse_nul(getattr(value, field.name), field.encode_name)


def hasher_of(request: Request) -> Hasher:
    hasher: Hasher = request.app.state.authenticator.hasher
    return hasher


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
