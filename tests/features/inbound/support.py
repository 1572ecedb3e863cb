"""Reaching a trigger as a stranger does, with no key."""

import html
import re

import httpx

from tests.support.steps import step


def starts(kind, settings=None, key="start", **config):
    return step(key, "trigger", {kind: settings or {}, **config})


async def url_of(world, name="flow", number=0):
    return (await world.api("GET", f"/automations/{name}/triggers"))["data"][number]["url"]


async def visit(world, method, url, **options):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(world.app)) as stranger:
        return await stranger.request(method, url, **options)


async def payloads(world):
    await world.engine.settle()
    return [event["payload"] for event in await world.listed("/events")]


def hidden(page, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])
