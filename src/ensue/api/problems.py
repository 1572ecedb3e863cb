"""Errors as RFC 9457 problem details."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ensue.core.errors import Forbidden, NotFound, Refused, Throttled, TooLarge, WrongState
from ensue.definition.problems import InvalidDocument
from ensue.language.jsoncodec import JsonError
from ensue.resend import errors as resend
from ensue.routing.caller import Unauthenticated
from ensue.routing.router import json_response
from ensue.store.dialect import Conflict, StoreUnavailable
from ensue.store.paging import BadCursor
from ensue.store.scope import OutOfScope

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
EXPECTED = (
    Refused,
    InvalidDocument,
    JsonError,
    BadCursor,
    OutOfScope,
    StoreUnavailable,
    Conflict,
    RequestValidationError,
    HTTPException,
    ClientDisconnect,
)
_STATUSES = {Unauthenticated: 401, Forbidden: 403, NotFound: 404, WrongState: 409, TooLarge: 413, Throttled: 429}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class DocumentProblem(Struct):
    message: str
    file: str | None
    line: int | None
    step: str | None


class Problem(Struct, omit_defaults=True):
    type: str
    title: str
    status: int
    detail: str
    problems: list[DocumentProblem] = []


def problem_response(error: Exception) -> Response:
    problem = _problem_of(error)
    return _respond(error, problem, problem.status, MEDIA_TYPE)


def resend_response(error: Exception) -> Response:
    """The same refusal, in the shape that Resend's clients read."""
    problem = _problem_of(error)
    failure = resend.failure(error, problem.status, problem.detail)
    return _respond(error, failure, failure.status, "application/json")


def _respond(error: Exception, body: Struct, status: int, media_type: str) -> Response:
    response = json_response(body, status, media_type)
    response.headers.update(_HEADERS.get(status, {}))
    if isinstance(error, Throttled):
        response.headers["Retry-After"] = str(error.seconds)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _problem_of(error: Exception) -> Problem:
    match error:
        case Refused():
            return _problem(_STATUSES.get(type(error), 422), str(error))
        case InvalidDocument():
            found = [DocumentProblem(each.message, each.file, each.line, each.step) for each in error.problems]
            return _problem(422, str(error), problems=found)
        case JsonError():
            return _problem(400, f"The body cannot be read: {error}")
        case OutOfScope():
            return _problem(403, str(error))
        case BadCursor():
            return _problem(422, str(error))
        case ClientDisconnect():
            return _problem(400, "The connection closed before the whole body had arrived.")
        case RequestValidationError():
            return _problem(422, "; ".join(f"'{each['loc'][-1]}': {each['msg']}" for each in error.errors()))
        case HTTPException():
            return _problem(error.status_code, f"{error.detail}. The routes are listed at /api/v1/openapi.json.")
        case StoreUnavailable() | Conflict():
            return _problem(503, "The database is unavailable. Send this again; with the same id it counts only once.")
    log.error("a request failed", exc_info=error)
    return _problem(500, "Ensue failed. Its log has the details.")


def _problem(status: int, detail: str, **more: Any) -> Problem:
    return Problem("about:blank", HTTPStatus(status).phrase, status, detail, **more)
