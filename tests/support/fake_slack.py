"""Slack's chat.postMessage and auth.test on loopback, as its documentation describes them."""

from aiohttp import web

from tests.support.receiver import Receiver, Request

TOKEN = "xoxb-made-up-for-tests"


class FakeSlack(Receiver):
    """A path that has a script, such as "/api/chat.postMessage", answers as that says instead."""

    def __init__(self):
        super().__init__()
        self.token = TOKEN
        self.scopes = "channels:read,chat:write"
        self.channels = {"C1"}
        self.posted = []

    @property
    def settings(self):
        return {"token": TOKEN, "base_url": f"{self.url}/api"}

    async def _handle(self, request):
        if request.path in self._scripts:
            return await super()._handle(request)
        headers = {name.lower(): value for name, value in request.headers.items()}
        received = Request(request.method, request.path, "", headers, await request.content.read(), 0)
        answer = self._answer(received)
        self._record(received)
        await self._released.wait()
        return web.json_response(answer, headers={"X-OAuth-Scopes": self.scopes})

    def _answer(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return {"ok": False, "error": "invalid_auth"}
        if request.path == "/api/auth.test":
            return {"ok": True, "team": "Acme", "user": "ensue"}
        if request.path != "/api/chat.postMessage":
            return {"ok": False, "error": "unknown_method"}
        if not request.headers["content-type"].startswith("application/json"):
            return {"ok": False, "error": "invalid_arguments"}
        if request.json["channel"] not in self.channels:
            return {"ok": False, "error": "channel_not_found"}
        self.posted.append(request.json)
        return {"ok": True, "channel": request.json["channel"], "ts": f"1803891600.{len(self.posted):06}"}
