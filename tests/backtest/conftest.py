import asyncio
import tempfile
from pathlib import Path

import pytest
from msgspec import to_builtins

from ensue.core.access import Actor
from ensue.language.jsoncodec import dumps
from ensue.simulate.backtest.order import BacktestRequest, prepare
from ensue.simulate.backtest.service import backtest
from tests.support.steps import RECEIVER


@pytest.fixture
def replay(world, tmp_path):
    """A backtest within this process: of these steps, or else of the live version. `folder` has its scratch data."""

    async def run(*steps, name="flow", since=None, events=None, locations=None, **more):
        document = dumps({"name": name, "steps": steps, **more}).replace(RECEIVER, world.receiver.url)
        wanted = BacktestRequest(document, since=since) if steps else BacktestRequest(automation=name, since=since)
        actor = Actor(1, "test", locations=locations)
        order = await world.engine.read(lambda tx: prepare(tx, actor, wanted, has_events=events is not None))
        run.folder = Path(tempfile.mkdtemp(dir=tmp_path))
        if events is not None:
            order.events_file = str(run.folder / "events.jsonl")
            Path(order.events_file).write_bytes(events)
        return to_builtins(await asyncio.to_thread(backtest, world.settings, order, run.folder))

    return run
