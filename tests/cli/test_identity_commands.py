import json

import httpx
from typer.testing import CliRunner

from ensue.cli.main import app
from tests.support.people import PASSWORD
from tests.support.server import Server


def test_from_the_first_link_to_the_audit_log(tmp_path):
    with Server(tmp_path) as server, httpx.Client(base_url=server.url, verify=False) as browser:

        def run(line):
            result = server.invoke(*line.split())
            assert result.exit_code == 0, result.output
            return result.stdout

        link = [server.process.stdout.readline() for _ in range(3)][-1].split()[-1]
        form = {"email": "ana@example.com", "name": "Ana", "password": PASSWORD}
        assert "Secure" not in browser.post(link, data=form).headers["set-cookie"]
        assert browser.get("/api/v1/me").json()["role"] == "owner"
        assert "/join/" in run("people invite bo@example.com") and "/join/" in run("people reset bo@example.com")
        assert "manager" in run("people change bo@example.com --role manager --all-locations")
        run("people remove bo@example.com")
        assert "ana@" in run("people list") and "bo@" not in run("people list")
        run(f"keys revoke {json.loads(run('keys create shop --json'))['id']}")
        assert "revoked" in run("keys list")
        assert "ensue_" in run("workspaces create Second") and "Second" in run("workspaces list")
        assert "GB" in run("workspaces set --phone-country gb") and "GB" in run("workspaces show")

        local = {"ENSUE_HOME": str(tmp_path), "ENSUE_URL": server.url, "ENSUE_DATABASE_URL": None}
        for arguments, title in (
            ("", "Choose a new password"),
            ("cy@example.com --workspace 2 --owner", "Join Second"),
        ):
            way_in = CliRunner().invoke(app, f"people link {arguments}", env=local, catch_exceptions=False)
            assert title in browser.get(way_in.stdout.strip()).text
        assert "renew_link" in run("audit --actor server")
