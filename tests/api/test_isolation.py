"""Another workspace's or location's data can be neither read, changed nor referenced from a definition."""

import re

import dns.resolver
import pytest

from ensue.definition.plan import RECORD_NAMES
from ensue.language.jsoncodec import dumps, exact
from tests.api.isolation import victim
from tests.api.isolation.requests import Walk, configs, every_id
from tests.api.isolation.victim import EMAIL, MARKER, PHONE
from tests.support.fake_hubspot import FakeHubSpot
from tests.support.fake_salesforce import FakeSalesforce
from tests.support.steps import RECEIVER, call, step, trigger

# What a location's own work adds to, in its workspace.
_SHARED_COUNTS = ("usage",)
_GENERATED = re.compile(r"[a-z]+_\w{16,}|[0-9a-f-]{36}")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.full_only)])
def database_url(request, tmp_path):
    """The walk makes thousands of requests. `test_locations` covers the scope on PostgreSQL in every run."""
    return f"sqlite:///{tmp_path}/ensue.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
async def ids(world, monkeypatch):
    def refuse(*_):
        raise dns.resolver.NoResolverConfiguration

    monkeypatch.setattr(dns.resolver.BaseResolver, "read_resolv_conf", refuse)
    with FakeHubSpot(world.clock) as hub, FakeSalesforce(world.clock) as force:
        yield await victim.fill(world, hub, force)


@pytest.fixture(params=["workspace", "location"])
async def outsider(request, world, ids):
    """From here on, `world` acts as the owner of another workspace, or as the manager of the location "south"."""
    if request.param == "workspace":
        made = await world.api("POST", "/workspaces", {"name": "Other"})
    else:
        made = await world.api("POST", "/keys", {"name": "South", "role": "manager", "locations": ["south"]})
    outsider = Outsider(world, request.param == "location", await victim.dump(world))
    world.http.headers["authorization"] = f"Bearer {made['key']}"
    await world.api("PUT", "/accounts/own-account", {})
    await world.api("POST", "/contacts", {"id": "own-contact", "email": "own@example.com", "phone": "+14155550199"})
    return outsider


class Outsider:
    def __init__(self, world, is_location, rows):
        self.world, self.is_location, self.rows = world, is_location, rows
        self.place = {"location": "south"} if is_location else {}

    async def check_unchanged(self, what):
        await self.world.engine.settle()
        now = await victim.dump(self.world)
        lost = [row for row in self.rows - now if not (self.is_location and row[0] in _SHARED_COUNTS)]
        assert not lost, f"{what} changed these"
        # A failed login has no workspace, and is logged in the first.
        added = [row for row in now - self.rows if dict(row[1]).get("actor_id") != "anonymous"]
        if self.is_location:
            added = [row for row in added if dict(row[1]).get("location_id", "south") != "south"]
        assert not added, f"{what} added these"


async def ask(world, request):
    content = request.body if isinstance(request.body, str | None) else dumps(exact(request.body))
    content = content and content.replace(RECEIVER, world.receiver.url)
    return await world.http.request(
        request.method, f"http://ensue{request.path}", params=request.query, content=content
    )


def attempts(tries):
    return [step(f"try{number}", kind, config, on_error="continue") for number, (kind, config) in enumerate(tries)]


async def walk_of(world, ids):
    return Walk(await world.api("GET", "/openapi.json"), world.catalog, ids)


async def test_the_walk_finds_every_kind_of_id_for_their_owner(world, ids):
    """So the silence in the other tests is the check's doing."""
    walk, shown, marked = await walk_of(world, ids), "", 0
    for method, path, operation in walk.routes:
        if method == "GET":
            texts = [a.text for r in walk.requests(method, path, operation) if (a := await ask(world, r)).is_success]
            shown, marked = shown + "".join(texts), marked + any(MARKER in text for text in texts)
    assert [each for each in every_id(ids) if each not in shown and each not in ids["tokens"]] == []
    assert marked > 40


async def test_no_route_reads_or_changes_it(world, ids, outsider):
    # Whoever holds a signed link may use it, so these are their links under a signature that is not theirs.
    await world.apply(step("hook", "trigger", {"webhook": {}}), step("end", "stop"), **outsider.place)
    [own] = [each["url"].rpartition("/")[2] for each in (await world.api("GET", "/automations/flow/triggers"))["data"]]
    ids["tokens"] = [own, *(f"{token.partition('.')[0]}.{own.partition('.')[2]}" for token in ids["tokens"])]
    walk = await walk_of(world, ids)
    reads = [route for route in walk.routes if route[0] == "GET"]
    writes = sorted((route for route in walk.routes if route[0] != "GET"), key=lambda route: route[0] == "DELETE")
    generated = {each for each in every_id(ids) if _GENERATED.fullmatch(each)}
    assert len(walk.routes) > 250 and len(generated) > 10

    for method, path, operation in (*reads, *writes, *(route for route in reads if "{" not in route[1])):
        is_closed = outsider.is_location and operation.get("x-by-location") is False
        for request in walk.requests(method, path, operation):
            answer = await ask(world, request)
            assert answer.status_code < 500 or path == "/readyz", (request, answer.text)
            assert MARKER not in answer.text, request
            if is_closed:
                assert answer.status_code == 403, request
                break
            assert not [each for each in generated if each in answer.text and each not in str(request)], request
        if (method, path, operation) == reads[-1]:
            generated = set()  # from here on, the outsider makes things of its own under the same ids
    await outsider.check_unchanged("a route")
    assert MARKER not in str(world.receiver.requests)


async def test_no_definition_reaches_it(world, ids, outsider):
    tries = [(action.name, config) for action in world.catalog.actions.values() for config in configs(action, ids)]
    tries += [("call", {"automation": name}) for name in ids["automations"]]
    tries += [("wait_for_latch", {"latch": "shared", "scope": "workspace"})]
    tries += [("send_event", {"name": "answer", "payload": {"ticket": "word", "accountId": "north-account"}})]
    # contact_delete takes no id, and would end the run before the others had been tried.
    steps = attempts(each for each in tries if each[0] != "contact_delete")
    if outsider.is_location:
        document = {"name": "flow", "steps": [trigger(), *steps], **outsider.place}
        problems = (await world.api("POST", "/automations", document, expect=422))["problems"]
        assert all("with a 'location' cannot use" in problem["message"] for problem in problems), problems
        steps = [each for each in steps if each["key"] not in {problem["step"] for problem in problems}]
        assert not {each["type"] for each in steps} & {"lookup_get", "collector_take", "get_invoice"}
    steps.append(call("out", {"read": [f"{{{{{each['key']}.outputs}}}}" for each in steps]}))

    # Turning it on would be refused, but a real test run goes ahead. Its payload may name no hidden record.
    await world.apply(trigger(), *steps, on=False, **outsider.place)
    named = {f"{kind}Id": f"north-{kind}" for kind in RECORD_NAMES} | {"locationId": "north"}
    sample = {"real": True, "email": "own@example.com", "payload": named}
    if outsider.is_location:
        await world.api("POST", "/automations/flow/test", sample, expect=403)
    await world.api("POST", "/automations/flow/test", sample | ({"payload": {}} if outsider.is_location else {}))
    await world.engine.settle()
    run = await world.run(automation="flow")
    assert run["status"] == "success", (run["error"], run["waiting"])

    # A webhook takes any payload, so there the references and the subject have to come up empty.
    tries = [("transform", {"outputs": {"read": f"{{{{{kind}}}}}"}}) for kind in RECORD_NAMES]
    tries += [("add_tag", {"tag": "changed", "record": kind}) for kind in ("contact", "lead", "estimate", "job")]
    reads = attempts([*tries, ("create_task", {"title": "Call"}), ("contact_update", {"first_name": "Changed"})])
    hook = step("hook", "trigger", {"webhook": {"email": "email"}})
    await world.apply(hook, step("all", "parallel", branches=[[r] for r in reads]), name="hook", **outsider.place)
    [url] = [each["url"] for each in (await world.api("GET", "/automations/hook/triggers"))["data"]]
    assert (await world.http.post(url, json=named | {"email": EMAIL, "phone": PHONE})).status_code == 202
    await outsider.check_unchanged("a definition")
    assert len((await world.run(automation="hook"))["steps"]) > len(reads)
    for listed in await world.listed("/runs"):
        assert MARKER not in str(await world.api("GET", f"/runs/{listed['id']}"))
    assert MARKER not in str([await world.listed(path) for path in ("/messages", "/events")])
    assert MARKER not in str(world.receiver.requests) and "out" in world.calls
