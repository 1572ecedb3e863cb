"""Comparing what a scenario expects with what happened."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ensue.definition.problems import Problem
from ensue.definition.source import Source
from ensue.language.errors import suggest
from ensue.language.instants import format_instant, parse_instant
from ensue.language.jsoncodec import dumps
from ensue.simulate.scenario import parts
from ensue.simulate.simulation import Report

_LISTED = 20
_SUMMARIES = {
    "effects": ("at", "step", "url", "to", "subject"),
    "runs": ("automation", "version", "status", "error"),
    "decisions": ("automation", "event", "outcome"),
    "steps": ("key", "status"),
}


def unmet(scenario: Source, report: Report) -> list[Problem]:
    expect = scenario.at("expect")
    named = [name for name, entries in (expect.value or {}).items() if entries is not None]
    if not named:
        return [Problem("the scenario expects nothing: add 'expect' with effects, runs or decisions", scenario.file)]
    return [problem for name in named for problem in _compare(name, name, expect.at(name), getattr(report, name))]


def _compare(kind: str, label: str, expected: Source, real: list[dict[str, Any]]) -> Iterator[Problem]:
    if len(expected.value) != len(real):
        listing = "".join(f"\n    {_summary(kind, entry)}" for entry in real[:_LISTED])
        message = f"expected {len(expected.value)} {label}, but there were {len(real)}{':' if real else ''}{listing}"
        yield Problem(message, expected.file, expected.line())
        return
    for number, (entry, actual) in enumerate(zip(parts(expected), real, strict=True), 1):
        place = f"{label} entry {number}"
        if not isinstance(entry.value, dict):
            yield Problem(f"{place} must be an object of the fields to check", entry.file, entry.line())
            continue
        for name, value in entry.value.items():
            if name not in actual:
                message = f"{place} has no '{name}': it is {_summary(kind, actual)}.{suggest(name, actual)}"
                yield Problem(message, entry.file, entry.line(name))
            elif name == "steps" and isinstance(value, list):
                yield from _compare("steps", f"steps in {place}", entry.at(name), actual[name])
            elif not _same(_instant(value) if name == "at" else value, actual[name]):
                message = f"{place}: expected {name} to be {dumps(value)}, but it was {dumps(actual[name])}"
                yield Problem(message, entry.file, entry.line(name))


def _instant(value: Any) -> Any:
    with suppress(ValueError):
        return format_instant(parse_instant(str(value)))
    return value


def _same(expected: Any, actual: Any) -> bool:
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(_same(expected[name], actual[name]) for name in expected)
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_same, expected, actual))
    return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)


def _summary(kind: str, entry: dict[str, Any]) -> str:
    return dumps({name: entry[name] for name in _SUMMARIES[kind] if entry.get(name) is not None})
