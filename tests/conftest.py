import gc
import os
import sys
from itertools import groupby

import pytest

from tests.support import postgres
from tests.support.mailserver import MailServer
from tests.support.receiver import Receiver
from tests.support.world import World


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the fault tests at their full size")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes ten seconds or more, so a parallel run starts it early")
    # Without cached bytecode, each of the hundreds of processes that the tests start compiles every import again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since the tests on the real clock mostly wait."""
    return (yield) + 1


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        items[:] = [item for item in items if not item.get_closest_marker("full_only")]
    if hasattr(config, "workerinput"):
        items[:] = spread_out(items)


def spread_out(items):
    """Space the files with slow tests over the first half: none is left to run alone at the end, and few run at once.

    A file stays whole, on one worker, so that the server and the browser that its tests share start once.
    """
    files = [list(tests) for _, tests in groupby(items, lambda item: item.path)]
    slow = [tests for tests in files if any(item.get_closest_marker("slow") for item in tests)]
    order = [tests for tests in files if tests not in slow]
    for number, tests in enumerate(slow):
        order.insert(number * len(files) // (2 * len(slow)), tests)
    return [item for tests in order for item in tests]


def pytest_collection_finish():
    gc.freeze()  # what the imports made is never garbage, so no collection needs to walk it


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
    with postgres.Postgres(fsync=False, parent=postgres.memory_folder()) as server:
        yield server


@pytest.fixture
def own_postgres():
    """A server that a test may stop, freeze or restart."""
    with postgres.Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(request, shared_postgres):
    """Empty, so that a server has to migrate it, unless it is for a `world`."""
    with shared_postgres.database(migrated="world" in request.fixturenames) as url:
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
