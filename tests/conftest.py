import pytest

from tests.support.mailserver import MailServer
from tests.support.receiver import Receiver
from tests.support.world import World


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/ensue.db"


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def mailserver():
    with MailServer() as server:
        yield server


@pytest.fixture
async def world(tmp_path, database_url, receiver):
    world = World(tmp_path, database_url, receiver)
    yield world
    await world.engine.close(grace=0)
