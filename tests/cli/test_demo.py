"""`ensue demo`."""

import httpx
import pytest
from typer.testing import CliRunner

import ensue
from ensue.cli.main import app
from tests.support.demo import DemoServer
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.server import document, eventually
from tests.support.steps import call, trigger


def test_piped_it_only_tells_the_story():
    told = CliRunner().invoke(app, ["demo"], catch_exceptions=False).output
    assert "Cancel the subscription." in told and "http://" not in told


def test_the_served_demo_keeps_to_itself(tmp_path, receiver):
    own = tmp_path / "own.db"
    with DemoServer(tmp_path, database_url=f"sqlite:///{own}") as demo, demo.client() as client:
        assert httpx.get(demo.link + "x", verify=False).status_code == 404
        with httpx.Client(verify=False) as browser:
            assert [browser.get(demo.link).status_code for _ in range(2)] == [303, 404]
            assert browser.get(f"{demo.url}/api/v1/me").json()["role"] == "owner"

        client.apply(document(receiver, trigger(), call("out")), on=True)
        client.request("POST", "/events", {"name": "go"})
        [run] = eventually(lambda: demo.get("/api/v1/runs?automation=flow&status=error").json()["data"])
        assert "reaches nothing outside" in run["error"]["message"]
        domain = client.request("POST", "/domains", {"name": "acme.example"})
        with pytest.raises(ensue.ClientError, match="reaches nothing outside"):
            client.request("POST", f"/domains/{domain['id']}/verify", {"nameserver": "127.0.0.1:9"})
        with FakeAnthropic() as claude:
            client.request("PUT", "/connections/claude", claude.connection)
            assert "reaches nothing outside" in client.request("POST", "/connections/claude/check")["detail"]

        demo.process.terminate()
        demo.process.wait()
        assert not demo.home.exists() and not own.exists()
