"""The inbound routes."""

from ensue.routing.router import Router

router = Router("triggers")
