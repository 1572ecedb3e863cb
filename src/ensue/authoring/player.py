"""A simulation's own process, which can be killed. It reads a scenario on standard input and writes the outcome."""

import os
import sys
import threading
from typing import Any

from ensue.core.errors import Refused
from ensue.definition.problems import InvalidDocument
from ensue.definition.source import Source
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.simulate.expectations import unmet
from ensue.simulate.scenario import checked_scenario
from ensue.simulate.simulation import simulate

_OF_A_RUN = ("automation", "status", "error", "output", "waiting")
_OF_A_DECISION = ("automation", "event_name", "outcome", "detail")


def play(scenario: Source) -> dict[str, Any]:
    try:
        report = simulate(checked_scenario(scenario))
    except (InvalidDocument, Refused) as refusal:
        return {"refused": str(refusal)}
    expected = {"unmet": list(map(str, unmet(scenario, report)))} if scenario.value.get("expect") else {}
    return expected | {
        "effects": [{name: value for name, value in each.items() if name != "html"} for each in report.effects],
        "runs": [
            _only(run, _OF_A_RUN) | {"steps": [f"{step['key']}: {step['status']}" for step in run["steps"]]}
            for run in report.runs
        ],
        "decisions": [_only(each, _OF_A_DECISION) for each in report.decisions],
    }


def _only(entry: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: entry[name] for name in names if entry.get(name)}


if __name__ == "__main__":
    deadline = threading.Timer(float(sys.argv[1]), os._exit, [1])  # in case the server has died, and cannot kill it
    deadline.daemon = True
    deadline.start()
    sys.stdout.buffer.write(dumps(play(Source(loads_stored(sys.stdin.buffer.read())))).encode())
