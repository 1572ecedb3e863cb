import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ensue.cli.main import app

ROOT = Path(__file__).parents[2]
SCENARIO = """\
automations:
  - name: flow
    steps:
      - {key: start, type: trigger, config: {event_name: go}}
      - {key: act, type: send_webhook, config: {url: "https://example.com/a", body: {ok: true}}}
start: "2027-03-01T09:00:00Z"
timeline:
  - event: {name: go, id: e1}
"""


def ensue(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


def written(tmp_path, text):
    (tmp_path / "s.yaml").write_text(text)
    return tmp_path / "s.yaml"


def test_every_example_has_a_scenario_that_passes():
    scenarios = sorted(ROOT.glob("src/ensue/recipes/*.scenario.yaml"))
    assert len(scenarios) * 2 == len(list(ROOT.glob("src/ensue/recipes/*.yaml")))
    code, output = ensue("test", *scenarios)
    assert code == 0, output


def test_simulate_prints_effects_runs_and_decisions(tmp_path):
    report = json.loads(ensue("simulate", written(tmp_path, SCENARIO), "--json")[1])
    [effect], [run], [decision] = report.values()
    assert (
        effect.items()
        >= {"at": "2027-03-01T09:00:00Z", "automation": "flow", "step": "act", "type": "send_webhook"}.items()
    )
    assert (run["version"], run["status"], [step["key"] for step in run["steps"]]) == (1, "success", ["start", "act"])
    assert (decision["event"], decision["outcome"]) == ("e1", "started")
    assert "POST https://example.com/a" in ensue("simulate", tmp_path / "s.yaml")[1]


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("", "expects nothing"),
        ("expect: {effects: []}", 'expected 0 effects, but there were 1:\n    {"at"'),
        ("expect: {effects: [{body: {ok: 1}}]}", 's.yaml:9: effects entry 1: expected body to be {"ok":1}'),
        ("expect: {runs: [{staus: success}]}", "Did you mean 'status'"),
        ("expect: {efects: []}", "Did you mean 'effects'"),
        ("  - advanse: 1 day", "s.yaml:9: 'advanse' is not a timeline item"),
        ("  - advance: soon", "s.yaml:9"),
        ("  - event: {name: go, email: nope}", "s.yaml:9: 'email'"),
        ("  - apply: missing.yaml", "missing.yaml: cannot be read"),
        ("  - contact: 5", "s.yaml:9"),
        ("responses: {x: [ok]}", "'status' must be a whole number"),
    ],
)
def test_a_scenario_that_fails_or_is_wrong_says_where(tmp_path, ending, message):
    code, output = ensue("test", written(tmp_path, SCENARIO + ending))
    assert code == 1 and message in output


def test_validate_reports_every_problem_with_its_line(tmp_path):
    bad = written(
        tmp_path, "name: x\nsteps:\n  - {key: a, type: dely}\n  - {key: b, type: delay, config: {duration: soon}}\n"
    )
    code, output = ensue("validate", bad, ROOT / "src/ensue/recipes/welcome.yaml", tmp_path / "none.yaml")
    assert code == 1
    for expected in ("s.yaml:3: step 'a'", "s.yaml:4: step 'b'", "welcome.yaml: valid", "none.yaml: cannot be read"):
        assert expected in output


@pytest.mark.parametrize(("command", "page"), [("schema", "automation.schema.json"), ("reference", "reference.md")])
def test_the_generated_docs_are_current(command, page):
    assert (ROOT / "docs" / page).read_text() == ensue(command)[1], "run: make docs"


@pytest.mark.parametrize("arguments", [["--help"], ["validate", "src/ensue/recipes/welcome.yaml"]])
def test_offline_commands_import_no_server_database_or_connector(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ensue", *arguments]
    imports = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    servers = {"ensue.api", "ensue.engine", "ensue.routing", "fastapi", "starlette", "uvicorn", "mcp"}
    databases = {"ensue.store", "sqlalchemy", "alembic", "sqlite3", "psycopg", "pgqueuer"}
    connectors = {"ensue.connectors", "aiohttp", "aiosmtplib", "httpx", "httpx2", "anthropic", "dns"}
    assert "typer" in loaded and not loaded & (servers | databases | connectors)
