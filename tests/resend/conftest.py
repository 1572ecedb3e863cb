import pytest

from ensue.language.jsoncodec import dumps, exact, loads_stored
from tests.support.server import Server


@pytest.fixture
def call(world):
    """A request to the adapter, on the virtual clock."""

    async def call(method, path, body=None, *, expect=None, key=None, **query):
        content = None if body is None else dumps(exact(body))
        headers = {} if key is None else {"idempotency-key": key}
        url = f"http://ensue/resend{path}"
        response = await world.http.request(method, url, content=content, params=query, headers=headers)
        assert response.status_code == expect if expect else response.is_success, response.text
        await world.engine.settle()
        return loads_stored(response.content)

    return call


@pytest.fixture
def server(tmp_path, database_url, mailserver):
    mail = {"smtp_url": mailserver.url, "relay_domains": "example.com", "url": "https://ensue.example"}
    with Server(tmp_path, database_url=database_url, api_key="the-owners-key", **mail) as server:
        yield server
