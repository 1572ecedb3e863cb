"""The architecture page's action, as it is printed there."""

from dataclasses import replace

import ensue.features
from ensue.catalog.declarations import resolve
from tests.docs.pages import blocks
from tests.support.receiver import Answer
from tests.support.steps import RECEIVER, step, trigger


async def test_it_is_retried_with_its_key_and_gives_its_output(world, receiver, tmp_path, monkeypatch):
    (tmp_path / "helpdesk").mkdir()
    for _, source in blocks("python"):
        if source.startswith("# src/ensue/features/"):
            (tmp_path / source.partition("\n")[0].removeprefix("# src/ensue/features/")).write_text(source)
    monkeypatch.setattr(ensue.features, "__path__", [*ensue.features.__path__, str(tmp_path)])
    [action] = resolve("ensue.features.helpdesk.declarations:FEATURE").actions
    await world.restart(catalog=replace(world.catalog, actions={**world.catalog.actions, action.name: action}))

    receiver.answer("/tickets", 503, Answer(200, body=b'{"id": "T-1"}'))
    await world.apply(trigger(), step("ticket", "open_ticket", {"url": f"{RECEIVER}/tickets", "subject": "Help"}))
    await world.send()
    await world.advance("1 minute")
    assert world.bodies == [{"subject": "Help"}] * 2
    assert len({request.headers["idempotency-key"] for request in receiver.requests}) == 1
    assert (await world.step("ticket"))["outputs"]["id"] == "T-1"
