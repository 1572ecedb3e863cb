import pytest

from tests.features.crm.support import Crm
from tests.support.fake_hubspot import FakeHubSpot
from tests.support.fake_salesforce import FakeSalesforce


@pytest.fixture(params=[FakeHubSpot, FakeSalesforce])
def crm(request, world):
    """Not yet connected."""
    with request.param(world.clock) as fake:
        yield Crm(world, fake)
