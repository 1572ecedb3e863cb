import pytest

from tests.support.fake_twilio import FakeTwilio


@pytest.fixture
def twilio():
    with FakeTwilio() as fake:
        yield fake
