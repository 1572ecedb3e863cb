"""Commands that need no server."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ensue.cli.output import AsJson, failing_on, print_json, print_table, say
from ensue.cli.wording import brief, decision_text, run_note

commands = typer.Typer()
_PANEL = "Offline"


@commands.command(rich_help_panel=_PANEL)
def validate(files: Annotated[list[Path], typer.Argument(metavar="FILE...")], as_json: AsJson = False) -> None:
    """Check automation documents, and report every problem."""
    from dataclasses import asdict

    from ensue.assembly.features import CATALOG
    from ensue.definition.compiler import compile_document
    from ensue.definition.problems import InvalidDocument, Problem
    from ensue.simulate.scenario import read_file

    problems: list[Problem] = []
    for file in files:
        try:
            compile_document(read_file(file), CATALOG)
        except InvalidDocument as invalid:
            problems += invalid.problems
            if not as_json:
                say(str(invalid), error=True)
        else:
            if not as_json:
                say(f"{file}: valid")
    if as_json:
        print_json({"valid": not problems, "problems": list(map(asdict, problems))})
    raise typer.Exit(1 if problems else 0)


@commands.command(rich_help_panel=_PANEL)
def simulate(scenario: Path, as_json: AsJson = False) -> None:
    """Play a scenario on a virtual clock, and show what would be sent."""
    from ensue.definition.problems import InvalidDocument
    from ensue.simulate import simulation
    from ensue.simulate.scenario import read_scenario

    with failing_on(InvalidDocument):
        report = simulation.simulate(read_scenario(scenario))
    if as_json:
        print_json(report)
        return
    effects = ((e["at"], e["automation"], e["step"], _effect_summary(e)) for e in report.effects)
    print_table(("At", "Automation", "Step", "Effect"), effects, "Nothing was sent.")
    say("")
    runs = ((r["started_at"], r["automation"], r["version"], r["status"], run_note(r)) for r in report.runs)
    print_table(("Started", "Automation", "Version", "Status", "Note"), runs, "No run started.")
    say("")
    decisions = ((d["at"], d["automation"], d["event_name"], decision_text(d)) for d in report.decisions)
    print_table(("At", "Automation", "Event", "Decision"), decisions, "No event reached an automation.")


@commands.command(rich_help_panel=_PANEL)
def test(scenarios: Annotated[list[Path], typer.Argument(metavar="SCENARIO...")]) -> None:
    """Play scenarios, and check what each expects."""
    from ensue.definition.problems import InvalidDocument
    from ensue.simulate import simulation
    from ensue.simulate.expectations import unmet
    from ensue.simulate.scenario import read_scenario

    failed = 0
    for path in scenarios:
        try:
            scenario = read_scenario(path)
            problems = unmet(scenario, simulation.simulate(scenario))
        except InvalidDocument as invalid:
            problems = list(invalid.problems)
        failed += bool(problems)
        say(f"{'FAIL' if problems else 'ok  '} {path}" + "".join(f"\n  {problem}" for problem in problems))
    say(f"{len(scenarios) - failed} passed, {failed} failed")
    raise typer.Exit(1 if failed else 0)


@commands.command(rich_help_panel=_PANEL)
def schema() -> None:
    """Print the JSON Schema of an automation document."""
    from ensue.assembly.features import CATALOG
    from ensue.definition.schema import json_schema

    print_json(json_schema(CATALOG))


@commands.command(rich_help_panel=_PANEL)
def openapi() -> None:
    """Print the OpenAPI document of the HTTP API."""
    from ensue.api.app import openapi_document

    print_json(openapi_document())


@commands.command(rich_help_panel=_PANEL)
def reference() -> None:
    """Print every action, event and kind of connection, as Markdown."""
    from ensue.assembly.features import CATALOG
    from ensue.catalog.reference import reference

    say(reference(CATALOG))


def _effect_summary(effect: dict[str, Any]) -> str:
    if "url" in effect:
        return f"{effect['method']} {effect['url']} {brief(effect['body'])}"
    if "to" in effect:
        return f"to {effect['to']}: {effect.get('subject') or effect.get('text')}"
    return brief({name: value for name, value in list(effect.items())[4:] if value is not None})
