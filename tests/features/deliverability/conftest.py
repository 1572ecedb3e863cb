import dns.resolver
import pytest

from tests.features.deliverability.nameserver import Nameserver
from tests.features.deliverability.support import REPORTED
from tests.support.steps import delay, trigger


@pytest.fixture(autouse=True)
def no_system_resolver(monkeypatch):
    def refuse(*_):
        raise dns.resolver.NoResolverConfiguration

    monkeypatch.setattr(dns.resolver.BaseResolver, "read_resolv_conf", refuse)


@pytest.fixture
def nameserver():
    with Nameserver() as server:
        yield server


@pytest.fixture
async def smtp(world, mailserver):
    await world.restart(smtp_url=mailserver.url)
    triggers = (trigger(name, name.partition(".")[2]) for name in REPORTED)
    await world.apply(*triggers, delay("pause", "1 second"), name="listener")  # events that nothing hears are not kept
    return mailserver
