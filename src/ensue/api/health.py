"""The routes that orchestrators and Prometheus ask."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from ensue.core import workspaces
from ensue.core.access import Permission
from ensue.routing.caller import Door, RunningEngine
from ensue.routing.router import guard
from ensue.store.dialect import StoreUnavailable

routes = APIRouter(tags=["health"])


@routes.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@routes.get("/readyz")
async def readiness(engine: RunningEngine) -> dict[str, str]:
    """The process can store events and do work; 503 if not."""
    if not engine.is_ready:
        raise StoreUnavailable("not ready")
    return {"status": "ready"}


@routes.get("/metrics", response_class=Response, **guard(Permission.READ))
async def metrics(caller: Door) -> Response:
    """They count the work of all workspaces."""
    workspaces.require_first(caller.actor)
    return Response(await caller.engine.read(caller.engine.metrics.exposition), media_type=CONTENT_TYPE_LATEST)
