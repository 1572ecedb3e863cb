"""The ready-made automations."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import cache
from typing import Any

from msgspec import Struct

from ensue import recipes
from ensue.core.access import Permission
from ensue.core.errors import NotFound
from ensue.core.workspaces import workspace
from ensue.definition.source import read_source
from ensue.language.errors import suggest
from ensue.routing.caller import Door
from ensue.routing.router import Router
from ensue.simulate.stories import Tryout, try_out
from ensue.store.paging import Page

router = Router("recipes")

_player = ThreadPoolExecutor(1, "recipes")  # one at a time, so that many requests play a scenario only once


class Recipe(Struct):
    name: str
    description: str
    document: dict[str, Any]


@cache
def _documents() -> list[dict[str, Any]]:
    return [read_source(recipes.files_of(name)[0].read_bytes()).value for name in recipes.names()]


@router.get("/recipes", Permission.READ, by_location=True)
async def list_recipes(caller: Door) -> Page[Recipe]:
    """Each with a document to apply, whose schedules are in the workspace's time zone."""
    zone = await caller.read(lambda tx, actor: workspace(tx, actor.workspace_id).timezone)
    documents = deepcopy(await asyncio.to_thread(_documents))
    for step in (step for document in documents for step in document["steps"]):
        if "schedule" in step.get("config", ()):
            step["config"]["timezone"] = zone
    return Page([Recipe(each["name"], each["description"], each) for each in documents], None)


@router.get("/recipes/{name}/tryout", Permission.READ, by_location=True)
async def try_recipe(caller: Door, name: str) -> Tryout:
    """Play its scenario on sample data and a virtual clock. Nothing is sent or kept."""
    if name not in recipes.names():
        raise NotFound(f"There is no recipe '{name}'.{suggest(name, recipes.names())}")
    return await asyncio.get_running_loop().run_in_executor(_player, try_out, name)
