"""One server and one signed-in page for each file. A file that needs others defines its own."""

import pytest

from tests.support.app import DESKTOP, sign_in
from tests.support.browser import browser_page
from tests.support.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="module")
def page(server):
    with browser_page(**DESKTOP) as opened:
        opened.on("dialog", lambda dialog: dialog.accept())
        sign_in(opened, server)
        yield opened


@pytest.fixture
def api(server):
    with server.client() as client:
        yield client.request
