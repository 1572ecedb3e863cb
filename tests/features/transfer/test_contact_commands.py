import json

from tests.support.server import Server, environment, run_command


def test_import_and_export(tmp_path):
    file, rejected, copy = tmp_path / "in.csv", tmp_path / "rejected.csv", tmp_path / "out.csv"
    rows = "".join(f"p{number}@example.com;+1415555{number:04};no\n" for number in range(1200))
    file.write_text(f"Email;Phone;Unsubscribed\n{rows}=nobody;;\nout@example.com;;yes;extra\n")
    with Server(tmp_path / "home") as server:
        first = server.command("contacts", "import", file, "--segment", "Spring", "--rejected", rejected)
        assert first.returncode == 1
        assert "1,200 created, 0 updated, 0 unchanged, 2 rejected" in first.stdout
        assert "Line 1202, Email: '=nobody'" in first.stdout
        assert "1202,Email,'=nobody," in rejected.read_text()

        assert server.command("contacts", "export", "-o", copy).returncode == 0
        missing = server.command("contacts", "export", "--segment", "Sprung", "-o", copy)
        assert missing.returncode == 1
        assert "no segment 'Sprung'" in missing.stderr
        again = server.command("contacts", "import", copy, "--json")
        assert (again.returncode, json.loads(again.stdout)["unchanged"]) == (0, 1201)
        lines = server.command("contacts", "export", "--segment", "Spring", "--json").stdout.splitlines()
        assert (len(lines), json.loads(lines[0])["phone"]) == (1200, "+14155550000")


def test_a_preview_and_a_refusal_need_no_server(tmp_path):
    file = tmp_path / "in.csv"
    file.write_text("E-mail,zip\na@example.com,02134\n")
    preview = run_command(environment(tmp_path), "contacts", "import", file, "--preview")
    assert preview.returncode == 0
    assert "properties.zip" in preview.stdout
    assert "02134" in preview.stdout
    with file.open("ab") as sparse:
        sparse.truncate(501 * 1024 * 1024)
    refusal = run_command(environment(tmp_path), "contacts", "import", file)
    assert refusal.returncode == 1
    assert "limit of 500 MB" in refusal.stderr
