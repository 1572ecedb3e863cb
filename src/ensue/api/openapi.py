"""The OpenAPI document: FastAPI's account of the routes, with the bodies and answers that they declare."""

from collections.abc import Iterable
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from ensue.api.problems import MEDIA_TYPE, Problem
from ensue.routing.browsers import SESSION
from ensue.routing.router import Router


def describe(app: FastAPI, routers: Iterable[Router]) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    models = [model for router in routers for model in router.models]
    declared = [kind for *_, body, answer in models for kind in (body, answer) if kind and not isinstance(kind, dict)]
    types = list(dict.fromkeys([Problem, *declared]))
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")

    def content(kind: Any, media_type: str = "application/json") -> dict[str, Any]:
        return {"content": {media_type: {"schema": kind if isinstance(kind, dict) else schemas[types.index(kind)]}}}

    for path, method, status, body, answer in models:
        operation = document["paths"][path][method]
        if body is not None:
            operation["requestBody"] = {"required": True, **content(body)}
        operation["responses"] = {
            str(status): {"description": "Done.", **content(answer)},
            "default": {"description": "Refused, with the cause.", **content(Problem, MEDIA_TYPE)},
        }
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)  # FastAPI's own, which no route gives
    schemes = {
        "key": {"type": "http", "scheme": "bearer"},
        "session": {"type": "apiKey", "in": "cookie", "name": SESSION},
    }
    document["components"] = {"schemas": components, "securitySchemes": schemes}
    return document
