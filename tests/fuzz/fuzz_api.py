"""No request to any operation gives a 5xx, takes long, or leaves an error in the log. `make fuzz` runs this."""

import asyncio
import json
import re
import subprocess
import sys
import unittest
from contextlib import ExitStack

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from ensue.api.app import openapi_document
from ensue.assembly.features import CATALOG
from tests.api.isolation.requests import Request, Walk, configs, ids_for
from tests.api.isolation.victim import EMAIL
from tests.fuzz import awkward, examples
from tests.support.receiver import Receiver
from tests.support.server import Server, eventually
from tests.support.steps import step, trigger
from tests.support.world import KEY, World

DOCUMENT = openapi_document()
SCHEMA = schemathesis.openapi.from_dict(DOCUMENT)
SCHEMA.config.generation.update(allow_x00=True, with_security_parameters=False)
GENERATED = {"sqlite": 8, "postgresql": 3}  # valid requests for each operation, and as many that are not
PATIENCE_S = 15
_ENDS_SOMETHING = re.compile(r"/(archive|off|stop|replace-urls|limits)$")


def _turn(operation):
    """Whatever takes data away comes last, and parts go before their wholes."""
    method, path = operation
    return (2, -path.count("/")) if method == "DELETE" else (bool(_ENDS_SOMETHING.search(path)), 0)


OPERATIONS = sorted(((method.upper(), path) for path, own in DOCUMENT["paths"].items() for method in own), key=_turn)


class OfflineServer(Server):
    def launch(self):
        command = [sys.executable, "-m", "tests.fuzz.offline_server"]
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=self._log, text=True)


class Target:
    def __init__(self, server, http, database, ids, links):
        self.server, self.http, self.database, self.links = server, http, database, links
        self.walk = Walk(DOCUMENT, CATALOG, ids)
        self.faults, self._errors_seen = {}, 0

    def send(self, request):
        """Gives whether it was accepted."""
        method, path, query, body = request
        url = path + "?" + awkward.encoded(query)
        content, headers = body, {}
        if isinstance(body, examples.Form):
            content = awkward.encoded(body)
            headers = {"content-type": "application/x-www-form-urlencoded"}
        elif isinstance(body, str):
            content = body.encode(errors="surrogatepass")
        elif not isinstance(body, bytes | None):
            content, headers = json.dumps(body, default=str), {"content-type": "application/json"}
        try:
            status = self.http.request(method, url, content=content, headers=headers).status_code
        except httpx.TransportError as error:
            status = repr(error)
        if isinstance(status, str) or status >= 500:
            shown = re.sub(r"(\w{40})\w{200,}", r"\1…", f"{url} {content!r}")[:500]
            self.faults.setdefault(f"{status}: {' '.join(self._new_errors()[:1])}", shown)
            return False
        return status < 400

    def take_faults(self):
        faults, self.faults = self.faults | dict.fromkeys(self._new_errors(), "in the log"), {}
        return "\n".join(f"{request}\n  -> {fault}" for fault, request in faults.items())

    def _new_errors(self):
        errors = [line for line in self.server.log if line["level"] in ("ERROR", "CRITICAL")]
        new, self._errors_seen = errors[self._errors_seen :], len(errors)
        return [_cause(line) for line in new]


def _cause(line):
    trace = line.get("exc_info", "")
    places = re.findall(r'src/ensue/(\S+)", line (\d+)', trace)
    raised = re.findall(r"(?m)^[\w.]+(?:Error|Exception|Exceeded|Range|Character|Violation)\b.{0,80}", trace)
    return f"{line['message']}: {raised[-1:]} at {' '.join(map(':'.join, places[-5:]))}"


@pytest.fixture(scope="module", params=GENERATED)
def target(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("fuzz")
    with ExitStack() as stack:
        url = f"sqlite:///{home}/ensue.db"
        if request.param == "postgresql":
            url = stack.enter_context(request.getfixturevalue("shared_postgres").database())
        receiver = stack.enter_context(Receiver())
        ids, links = asyncio.run(examples.fill(World(home, url, receiver)))
        server = stack.enter_context(OfflineServer(home, database_url=url, api_key=KEY, log_level="error"))
        headers = {"authorization": f"Bearer {KEY}"}
        http = stack.enter_context(httpx.Client(base_url=server.url, headers=headers, timeout=PATIENCE_S))
        _check_that_it_reaches_nothing(http, receiver, ids)
        yield Target(server, http, request.param, ids, links)


def _check_that_it_reaches_nothing(http, receiver, ids):
    """Not even loopback, which its address guard allows."""
    connections = {
        "slack": {"token": "xoxb-1", "base_url": receiver.url},
        "smtp": {"url": receiver.url.replace("http", "smtp")},
    }
    answers = [http.post(f"/api/v1/domains/{ids['domains'][0]}/verify", json={"nameserver": "127.0.0.1:9"})]
    for kind, given_settings in connections.items():
        answers.append(http.put("/api/v1/connections/probe", json={"kind": kind, "settings": given_settings}))
        if answers[-1].is_success:
            answers[-1] = http.post("/api/v1/connections/probe/check")
            http.delete("/api/v1/connections/probe")
    assert all("reaches nothing" in answer.text for answer in answers), [answer.text for answer in answers]


def _generated(target, method, path, known):
    """Schemathesis's requests, most of them about things that exist."""
    made = []
    for mode in schemathesis.GenerationMode:

        @settings(
            max_examples=GENERATED[target.database],
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(SCHEMA[path][method].as_strategy(generation_mode=mode), st.randoms(use_true_random=True))
        def collect(case, chance):
            def real(fields):
                found = {name: ids_for(name, target.walk.ids) for name in fields}
                return fields | {
                    name: chance.choice(ids) for name, ids in found.items() if ids and chance.random() < 0.7
                }

            url = chance.choice(known).path if chance.random() < 0.8 else case.formatted_path
            body = case.body if isinstance(case.body, dict | list | str | bytes | int | float) else None
            body = getattr(body, "data", body)
            made.append(Request(method, url, real(dict(case.query or {})), real(body) if type(body) is dict else body))

        try:
            collect()
        except (Unsatisfiable, unittest.SkipTest):
            assert mode is schemathesis.GenerationMode.NEGATIVE  # it takes nothing that could be wrong
    return made


def _awkward(target, path, operation, request):
    resolved = target.walk.resolved
    for parameter in operation.get("parameters", ()):
        name = parameter["name"]
        for value in awkward.TEXTS + awkward.NUMBERS:
            if parameter["in"] == "query":
                yield request._replace(query=request.query | {name: value})
            elif parameter["in"] == "path" and value != "":
                parts = zip(path.split("/"), request.path.split("/"), strict=False)
                own = (awkward.in_url(value) if part == f"{{{name}}}" else was for part, was in parts)
                yield request._replace(path="/".join(own))
    if request.body is not None:
        [content] = operation.get("requestBody", {}).get("content", {"": {"schema": {}}}).values()
        for body in awkward.variants(request.body, content["schema"], resolved):
            is_form = isinstance(request.body, examples.Form) and isinstance(body, dict)
            yield request._replace(body=examples.Form(body) if is_form else body)


@pytest.mark.parametrize("action", CATALOG.actions.values(), ids=list(CATALOG.actions))
def test_action(target, action):
    """Each of its parameters is given each awkward value, by an event."""
    plain, name = next(configs(action, target.walk.ids)), f"fuzz-{action.name}"
    applied = []
    for field in action.parameters:
        steps = [trigger(name), step("try", action.name, plain | {field.name: "{{trigger.value}}"})]
        document = {"name": f"{name}-{field.name}", "steps": steps}
        applied.append(target.send(Request("POST", "/api/v1/automations", {"on": True}, document)))
    for value in awkward.ANY:
        event = {"name": name, "email": EMAIL, "payload": {"value": value, "accountId": "north-account"}}
        target.send(Request("POST", "/api/v1/events", {}, event))
    if action.parameters and not any(applied):
        print(f"\nNo automation was accepted: {action.name}")
    eventually(lambda: not target.http.get("/api/v1/runs?status=running&limit=1").json()["data"], PATIENCE_S)
    if faults := target.take_faults():
        pytest.fail(faults, pytrace=False)


@pytest.mark.parametrize(("method", "path"), OPERATIONS, ids=str)
def test_operation(target, method, path):
    operation = DOCUMENT["paths"][path][method.lower()]
    written = examples.requests(method, path, CATALOG, target.walk.ids, target.links)
    known = written or list(target.walk.requests(method, path, operation))[:60]
    accepted = [request for request in [*known, *_generated(target, method, path, known)] if target.send(request)]
    for request in written or accepted[:1] or known[:1]:
        for variant in _awkward(target, path, operation, request):
            target.send(variant)
    if not accepted:
        print(f"\nNo request was accepted: {method} {path}")
    if faults := target.take_faults():
        pytest.fail(faults, pytrace=False)
