import os

import pytest

from tests.support import postgres
from tests.support.mailserver import MailServer
from tests.support.receiver import Receiver
from tests.support.world import World


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the fault tests at their full size")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        items[:] = [item for item in items if not item.get_closest_marker("full_only")]


def pytest_terminal_summary(terminalreporter):
    if not postgres.PROGRAMS:
        terminalreporter.write_line(postgres.MISSING, yellow=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skips: {report.longrepr}"
    return report


@pytest.fixture
def full(request):
    return request.config.getoption("--full")


@pytest.fixture(scope="session")
def shared_postgres():
    with postgres.Postgres(fsync=False) as server:
        yield server


@pytest.fixture
def own_postgres():
    """A server that a test may stop, freeze or restart."""
    with postgres.Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(shared_postgres):
    with shared_postgres.database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    return f"sqlite:///{tmp_path}/ensue.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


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
