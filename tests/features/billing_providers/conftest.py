import pytest

from tests.support.fake_stripe import FakeStripe


@pytest.fixture
def stripe(world):
    """An account with one customer, whose subscription has one open invoice."""
    with FakeStripe(world.clock) as fake:
        fake.add_customer()
        fake.add_subscription()
        fake.add_invoice(subscription="sub_1")
        yield fake
