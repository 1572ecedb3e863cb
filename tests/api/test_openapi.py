import json
import re

import pytest


@pytest.mark.parametrize("database_url", [None])
async def test_every_reference_in_the_document_resolves(world):
    document = await world.api("GET", "/openapi.json")
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document, default=str)))
    assert len(named) > 50 and named <= document["components"]["schemas"].keys()
