import httpx
import pytest


@pytest.fixture
async def smtp(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    return mailserver


@pytest.fixture
def visit(world):
    """Opens a link as a reader does: with no key."""

    async def request(method, url, **options):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(world.app)) as browser:
            response = await browser.request(method, url, **options)
        await world.engine.settle()
        return response

    return request
