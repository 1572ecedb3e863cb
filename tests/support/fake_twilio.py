"""Twilio's Messages and Accounts resources on loopback, and its webhooks, as its documentation describes them."""

import base64
import hmac
from urllib.parse import parse_qsl

from aiohttp import web

from tests.support.receiver import Receiver, Request

ACCOUNT, TOKEN, NUMBER = "ACmadeup", "made-up-auth-token", "+14155550100"
MESSAGES = f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json"


class FakeTwilio(Receiver):
    """A path that has a script, such as MESSAGES, answers as that says instead."""

    def __init__(self):
        super().__init__()
        self.opted_out = set()
        self.sent = []

    async def connect(self, world, name="texts", *, expect=None, **more):
        settings = {"account_sid": ACCOUNT, "auth_token": TOKEN, "from": NUMBER, **more, "base_url": self.url}
        return await world.api("PUT", f"/connections/{name}", {"kind": "twilio", "settings": settings}, expect=expect)

    async def _handle(self, request):
        if request.path in self._scripts:
            return await super()._handle(request)
        headers = {name.lower(): value for name, value in request.headers.items()}
        received = Request(request.method, request.path, "", headers, await request.content.read(), 0)
        status, answer = self._answer(received)
        self._record(received)
        await self._released.wait()
        return web.json_response(answer, status=status)

    def _answer(self, request):
        if request.headers.get("authorization") != "Basic " + base64.b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode():
            return 401, {"code": 20003, "message": "Authenticate"}
        if (request.method, request.path) == ("GET", f"/2010-04-01/Accounts/{ACCOUNT}.json"):
            return 200, {"sid": ACCOUNT, "friendly_name": "Acme", "status": "active", "auth_token": TOKEN}
        if (request.method, request.path) != ("POST", MESSAGES):
            return 404, {"code": 20404, "message": "Not found"}
        form = dict(parse_qsl(request.body.decode()))
        if form["To"] in self.opted_out:
            return 400, {"code": 21610, "message": "Attempt to send to unsubscribed recipient"}
        self.sent.append(form)
        return 201, {"sid": f"SM{len(self.sent)}", "status": "queued"}


async def post(world, url, form, *, token=TOKEN, expect=200):
    """Call one of Ensue's webhooks as Twilio would. The world's client never leaves the process."""
    signed = url + "".join(name + form[name] for name in sorted(form))
    signature = base64.b64encode(hmac.digest(token.encode(), signed.encode(), "sha1")).decode()
    response = await world.http.post(url, data=form, headers={"x-twilio-signature": signature, "authorization": ""})
    assert response.status_code == expect, response.text
    await world.engine.settle()
    return response.text
