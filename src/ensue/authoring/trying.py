"""The tools that try a draft without sending anything: on a made-up scenario, or on history."""

import asyncio
import os
import sys
import tempfile
from contextlib import suppress
from typing import Annotated, Any

from msgspec import Meta

from ensue.authoring import drafts
from ensue.authoring.arguments import Arguments, Word
from ensue.authoring.results import untrusted
from ensue.core.access import Actor
from ensue.core.errors import Invalid, Throttled
from ensue.core.workspaces import workspace
from ensue.engine import auditing
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.routing.caller import Acting
from ensue.simulate.backtest import jobs
from ensue.simulate.backtest.order import BacktestRequest, prepare
from ensue.store.transaction import Transaction

LONGEST_SIMULATION_S = 30.0
_SIMULATIONS_AT_ONCE = 2  # on one server
_MOST_NAMED = 50
_BACKTEST_PATIENCE_S = 20
_BACKTEST_PAUSE_S = 0.25

_playing: set[object] = set()


class Simulate(Arguments):
    scenario: Annotated[dict[str, Any], Meta(description="As `read_catalog` describes, and each recipe shows.")]
    name: Annotated[
        Word | None,
        Meta(description="The draft to play. Or list names and whole documents in the scenario's `automations`."),
    ] = None


class Backtest(Arguments):
    name: Annotated[Word | None, Meta(description="The draft to replay history through.")] = None
    since: Annotated[Word | None, Meta(description="A date, or how long ago. 90d by default.")] = None
    until: Word | None = None
    backtest_id: Annotated[Word | None, Meta(description="In place of the rest: one that was still running.")] = None


async def simulate(caller: Acting, given: Simulate) -> dict[str, Any]:
    scenario = await caller.read(_with_documents, given)
    if len(_playing) >= _SIMULATIONS_AT_ONCE:
        raise Throttled(f"{_SIMULATIONS_AT_ONCE} simulations are running on this server. Try again shortly.", 5)
    _playing.add(turn := object())
    try:
        with tempfile.TemporaryDirectory(prefix="ensue-", ignore_cleanup_errors=True) as folder:
            outcome = await _play(scenario, folder)
    finally:
        _playing.discard(turn)
    if "refused" in outcome:
        raise Invalid(f"The scenario cannot be played:\n{outcome['refused']}")
    return outcome


def _with_documents(tx: Transaction, actor: Actor, given: Simulate) -> dict[str, Any]:
    """Where a scenario's file would have a path, text is the name of a draft."""
    named: list[str] = []

    def document(entry: Any) -> Any:
        if not isinstance(entry, str):
            return entry
        named.append(entry)
        if len(named) > _MOST_NAMED or not entry.isprintable():
            raise Invalid(f"A scenario may name up to {_MOST_NAMED} drafts, each by its name.")
        return drafts.current(tx, actor, entry[:320]).document

    usual = {"start": format_instant(tx.now), "timezone": workspace(tx, actor.workspace_id).timezone}
    scenario: dict[str, Any] = usual | given.scenario
    listed = scenario.get("automations") or []
    if not isinstance(listed, list) or not (listed or given.name):
        raise Invalid("Give 'name', or a list of names and documents as the scenario's 'automations'.")
    first = [given.name] if given.name and given.name not in listed else []
    scenario["automations"] = list(map(document, first + listed))
    for item in scenario["timeline"] if isinstance(scenario.get("timeline"), list) else ():
        if isinstance(item, dict) and "apply" in item:
            item["apply"] = document(item["apply"])
    return scenario


async def _play(scenario: dict[str, Any], folder: str) -> dict[str, Any]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ENSUE_")}
    command = sys.executable, "-P", "-m", "ensue.authoring.player", str(LONGEST_SIMULATION_S + 5)
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, env=environment | {"TMPDIR": folder}
    )
    try:
        written, _ = await asyncio.wait_for(process.communicate(dumps(scenario).encode()), LONGEST_SIMULATION_S)
    except TimeoutError:
        raise Invalid(
            f"The simulation was stopped after {LONGEST_SIMULATION_S:g} seconds. Use fewer events, or a shorter time."
        ) from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise RuntimeError(f"a simulation's process ended with the status {process.returncode}")
    outcome: dict[str, Any] = loads_stored(written)
    return outcome


async def backtest(caller: Acting, given: Backtest) -> dict[str, Any]:
    if (given.name is None) == (given.backtest_id is None):
        raise Invalid("Give either 'name' or 'backtest_id'.")
    backtest_id = given.backtest_id or await _start_backtest(caller, given)
    for _ in range(round(_BACKTEST_PATIENCE_S / _BACKTEST_PAUSE_S)):
        view = await caller.read(jobs.find, backtest_id)
        if view.status != "running":
            break
        await asyncio.sleep(_BACKTEST_PAUSE_S)
    standing = {"backtest_id": view.id, "status": view.status, "percent": view.percent}
    return standing | untrusted({"error": view.error, "report": view.report})


async def _start_backtest(caller: Acting, given: Backtest) -> str:
    draft = await caller.read(drafts.current, given.name or "")
    with jobs.reserved(caller.services.settings) as folder:
        order = await caller.read(prepare, BacktestRequest(draft.document, since=given.since, until=given.until))
        auditing.note(name=order.name)
        return (await jobs.start(caller.engine, order, folder)).id
