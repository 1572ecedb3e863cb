"""A loopback stand-in for the parts of Resend's API that an import reads."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.background import InBackground

KEY = "re_test"
_ONLY_IN_FULL = {"properties", "steps", "connections", "html", "text", "variables", "subject", "from"}


class FakeResend(InBackground, ThreadingHTTPServer):
    def __init__(self, lists):
        """`lists` holds each list by its path, newest first. `failures` holds, by path, the statuses to give first."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.lists, self.failures, self.paths, self.retry_after = lists, {}, [], "0"
        self.url = f"http://127.0.0.1:{self.server_port}"

    def answer(self, path, query, authorization):
        self.paths.append(path)
        if authorization != f"Bearer {KEY}":
            return _error(401, "validation_error", "API key is invalid")
        if self.failures.get(path):
            return _error(self.failures[path].pop(0), "rate_limit_exceeded", "Not now")
        if path in self.lists or (path.startswith("/contacts/") and path.endswith("/topics")):
            items = self.lists.get(path, [])
            start = [item["id"] for item in items].index(query["after"]) + 1 if "after" in query else 0
            end = start + min(int(query.get("limit", 20)), 100)
            data = [{name: item[name] for name in item.keys() - _ONLY_IN_FULL} for item in items[start:end]]
            return 200, {"object": "list", "has_more": end < len(items), "data": data}
        collection, _, item_id = path.rpartition("/")
        found = [item for item in self.lists.get(collection, []) if item["id"] == item_id]
        return (200, found[0]) if found else _error(404, "not_found", "Not found")


def _error(status, name, message):
    return status, {"statusCode": status, "name": name, "message": message}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        status, body = self.server.answer(url.path, dict(parse_qsl(url.query)), self.headers["authorization"])
        self.send_response(status)
        self.send_header("content-type", "application/json")
        if status == 429:
            self.send_header("retry-after", self.server.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
