import json

from tests.support.server import Server


def test_lookups_and_mappings_from_the_command_line(tmp_path):
    (tmp_path / "fields.csv").write_text("Source;Target\nEmail;email\nFax;\n")
    with Server(tmp_path) as server:
        assert (
            "skipped for lacking a source or a target: 3"
            in server.command("mappings", "import", "crm", tmp_path / "fields.csv").stdout
        )
        assert "crm" in server.command("mappings", "list").stdout
        server.command("lookups", "set", "zip", "a/b", "007", "--encrypted", "--account", "acme", check=True)
        assert server.command("lookups", "get", "zip", "a/b", "--account", "acme", "--reveal").stdout == "007\n"
        [entry] = json.loads(server.command("lookups", "list", "--json").stdout)["data"]
        assert (entry["owner"], entry["value"]) == ("acme", "[hidden]")
        assert server.command("lookups", "delete", "zip", "a/b").returncode == 1
