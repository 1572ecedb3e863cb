import pytest

from tests.support.world import World


@pytest.fixture
async def worlds(tmp_path, postgres_url, receiver):
    """Two engines on one database, as two processes would be."""
    pair = [World(tmp_path, postgres_url, receiver) for _ in range(2)]
    yield pair
    for world in pair:
        await world.engine.close(grace=0)
