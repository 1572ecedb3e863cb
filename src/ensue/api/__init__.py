"""The HTTP door: mounts the routers, and turns refusals into RFC 9457 problems."""
