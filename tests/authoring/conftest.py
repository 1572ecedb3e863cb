import pytest

from ensue.authoring.offered import PREFIX, call_offered
from ensue.authoring.tools import call_tool
from ensue.core.access import Actor


@pytest.fixture
def use(world):
    """Calls a tool. With `refused`, the call must be refused with those words."""

    async def call(tool, by=None, refused=None, **arguments):
        door = call_offered if tool.startswith(PREFIX) else call_tool
        result = await door(world.engine, by or Actor(1, "ana"), tool, arguments, via="test")
        assert result.is_error == (refused is not None) and (refused or "") in result.text, result.text
        return result.value

    return call
