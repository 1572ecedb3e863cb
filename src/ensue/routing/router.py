"""Routes that each declare a permission. They answer with Structs, since Pydantic would write decimals as text."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import Any, TypeVar, get_type_hints

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.utils import get_flat_params

from ensue.catalog.fields import describe
from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.engine.auditing import audited
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps
from ensue.routing.caller import Caller
from ensue.routing.scope import confine

Endpoint = TypeVar("Endpoint", bound=Callable[..., Awaitable[Any]])

PREFIX = "/api/v1"


@dataclass(frozen=True)
class Needs:
    permission: Permission
    by_location: bool

    async def __call__(self, request: Request) -> None:
        caller = await request.app.state.authenticator.admit(request, self.permission)
        request.state.caller = confine(caller, by_location=self.by_location)
        if request.query_params:
            known = [field.alias for field in get_flat_params(request.scope["route"].dependant)]
            for name in request.query_params.keys() - known:
                raise Invalid(f"This route has no parameter {describe(name)}.{suggest(name[:100], known)}")
        if any(
            "\0" in value
            for value in (*request.path_params.values(), *(v for _, v in request.query_params.multi_items()))
        ):
            raise Invalid("The URL holds a NUL character.")


def guard(permission: Permission, *, by_location: bool = False) -> dict[str, Any]:
    """The options that make a FastAPI route need a permission, and say so."""
    described: dict[str, Any] = {"security": [{"key": []}, {"session": []}], "x-permission": permission.value}
    described["x-by-location"] = by_location
    return {"dependencies": [Depends(Needs(permission, by_location))], "openapi_extra": described}


def json_response(value: Any, status: int = 200, media_type: str = "application/json") -> Response:
    return Response(dumps(value), status, media_type=media_type)


def refusal(status: int, detail: str, **more: Any) -> Response:
    """An RFC 9457 problem, for a route that answers with one rather than raising."""
    problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail, **more}
    return json_response(problem, status, "application/problem+json")


def _audited(caller: Caller, operation: str) -> AbstractContextManager[None]:
    return audited(caller.services.keyring, caller.actor, operation, caller.request.path_params)


class Router:
    def __init__(self, tag: str, prefix: str = PREFIX) -> None:
        self.prefix = prefix
        self.operation_prefix = "" if prefix == PREFIX else f"{tag}_"  # another API has routes of the same names
        # Routes that a signed link opens, with no key. But for the login, each has `{token}` in its path.
        self.signed = APIRouter(tags=[tag])
        self.routes = APIRouter(prefix=prefix, tags=[tag])
        self.models: list[tuple[str, str, int, Any, Any]] = []  # for OpenAPI: path, method, status, body and answer
        self.get, self.post, self.put = _Method(self, "GET"), _Method(self, "POST"), _Method(self, "PUT")
        self.patch, self.delete = _Method(self, "PATCH"), _Method(self, "DELETE")

    def page(self, path: str, show: Callable[..., Any], take: Callable[..., Any] | None = None) -> None:
        """A page that a signed link opens, and what takes its form."""
        if take:
            self.signed.post(path, operation_id=take.__name__)(take)
        self.signed.get(path, operation_id=show.__name__)(show)
        self.signed.head(path, operation_id=f"{show.__name__}_head")(show)


@dataclass(frozen=True)
class _Method:
    router: Router
    method: str

    def __call__(
        self, path: str, permission: Permission, *, status: int = 200, body: Any = None, by_location: bool = False
    ) -> Callable[[Endpoint], Endpoint]:
        """`body` describes the request's body, as a type or a JSON Schema. The endpoint reads it through its caller.

        `by_location` opens the route to callers who are limited to locations. All that it reads and writes must then
        be in a table with a `location_id`, or be reached through a row of one.
        """

        def declare(endpoint: Endpoint) -> Endpoint:
            operation = self.router.operation_prefix + endpoint.__name__
            is_audited = self.method != "GET" and permission is not Permission.SEND_EVENTS  # events are their own log

            @wraps(endpoint)
            async def answering(**arguments: Any) -> Response:
                with _audited(arguments["caller"], operation) if is_audited else nullcontext():
                    answer = await endpoint(**arguments)
                return answer if isinstance(answer, Response) else json_response(answer, status)

            self.router.routes.add_api_route(
                path,
                answering,
                methods=[self.method],
                status_code=status,
                response_model=None,
                operation_id=operation,
                **guard(permission, by_location=by_location),
            )
            described = self.router.prefix + path.replace(":path}", "}")
            self.router.models.append(
                (described, self.method.lower(), status, body, get_type_hints(endpoint)["return"])
            )
            return endpoint

        return declare
