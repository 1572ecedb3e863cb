import pytest

from tests.support.fake_hubspot import FakeHubSpot
from tests.support.fake_salesforce import FakeSalesforce


@pytest.fixture
async def crms(world):
    """HubSpot on the left and Salesforce on the right, joined by the sync "people", which is not yet started."""
    with FakeHubSpot(world.clock) as hub, FakeSalesforce(world.clock) as force:
        await world.api("PUT", "/connections/hub", hub.connection(every="1 day"))
        await world.api("PUT", "/connections/force", force.connection(every="1 day"))
        await world.api("PUT", "/syncs/people", {"left": "hub", "right": "force"})
        await world.engine.settle()
        yield hub, force
