"""Routes."""

from ensue.routing.router import Router

router = Router("office")
