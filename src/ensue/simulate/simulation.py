"""Playing a scenario."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from ensue.assembly.engine import build_engine
from ensue.assembly.features import CATALOG
from ensue.automations import decisions, lifecycle, runs
from ensue.automations.filters import Filters
from ensue.catalog.declarations import resolve
from ensue.core import arrivals, connections, subjects, workspaces
from ensue.core.access import Actor
from ensue.core.errors import Invalid, Refused
from ensue.core.events import check_size, parse_batch, parse_event
from ensue.core.identity_tables import Person
from ensue.definition.compiler import compile_document
from ensue.definition.source import Source
from ensue.engine.clock import VirtualClock
from ensue.engine.context import Call
from ensue.engine.engine import Engine
from ensue.engine.services import Services
from ensue.features.billing.systems import SANDBOX
from ensue.language.durations import parse_duration
from ensue.language.instants import format_instant, parse_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.outbound.transports import Transports
from ensue.settings import Settings
from ensue.simulate.scenario import parts, problem_at, read_file, timeline_item
from ensue.simulate.transports import AcceptingSmtp, ScriptedHttp
from ensue.store.paging import Paging
from ensue.store.transaction import Transaction

T = TypeVar("T")

_ACTOR = Actor(workspaces.DEFAULT_WORKSPACE, "scenario")
_EVERYTHING = 2**31


class Report(Struct):
    effects: list[dict[str, Any]]
    runs: list[dict[str, Any]]
    decisions: list[dict[str, Any]]


def simulate(scenario: Source) -> Report:
    """Raises `InvalidDocument`, naming the line, for anything in the scenario that Ensue refuses."""
    with tempfile.TemporaryDirectory(prefix="ensue-") as home:
        settings = Settings(Path(home), api_key="unused", url="https://ensue.example", relay_domains=("*",))
        return asyncio.run(Simulation(scenario, settings).play())


class Simulation:
    def __init__(self, scenario: Source, settings: Settings, http: ScriptedHttp | None = None) -> None:
        self._scenario = scenario
        self._settings = settings
        self._clock = VirtualClock(parse_instant(scenario.value["start"]))
        self._http = http or ScriptedHttp(scenario.at("responses"))
        self._transports = Transports(self._http, AcceptingSmtp())
        self._effects: list[dict[str, Any]] = []
        self._engine = self._open()
        self._moves: dict[str, Callable[[Source], Awaitable[object]]] = {
            "event": self._event,
            "events": self._events,
            "advance": self._advance,
            "apply": self._apply,
            "contact": self._contact,
            "record": self._record,
            **{kind: partial(self._record, kind=kind) for kind in ("account", "location", *CATALOG.records)},
            "on": lambda name: self._switch(name, on=True),
            "off": lambda name: self._switch(name, on=False),
            "restart": lambda _: self._restart(0),
            "downtime": self._downtime,
            **{name: partial(self._feature_item, handler) for name, handler in CATALOG.scenario_items.items()},
        }

    async def play(self) -> Report:
        scenario = self._scenario
        try:
            timeline = [timeline_item(item, self._moves) for item in parts(scenario.at("timeline"))]
            await self._write(
                workspaces.update_workspace, None, *map(scenario.value.get, ("timezone", "phone_country"))
            )
            await self._move(self._connections, scenario.at("connections"))
            await self._write(_add_test_billing, self._engine.services)
            await self._write(self._add_owner)
            for contact in parts(scenario.at("contacts")):
                await self._move(self._contact, contact)
            for name in ("record", *CATALOG.scenario_items):
                for item in parts(scenario.at(f"{name}s")):
                    await self._move(self._moves[name], item)
            documents = [(entry, await self._save(entry)) for entry in parts(scenario.at("automations"))]
            for entry, name in documents:  # only now, since one may call another
                await self._move(self._moves["on"], Source(name, entry.file, entry.position))
            for kind, item in timeline:
                await self._move(self._moves[kind], item)
            return await self._engine.read(self._report)
        finally:
            await self._engine.close()

    def _open(self) -> Engine:
        return build_engine(
            self._settings, clock=self._clock, transports=self._transports, durable=False, observe=self._observe
        )

    def _observe(self, call: Call) -> None:
        where = {"automation": call.automation, "step": call.due.step, "type": call.action.name}
        self._effects.append({"at": format_instant(call.started_at), **where, **call.effect.request})

    async def _move(self, move: Callable[[Source], Awaitable[object]], item: Source) -> None:
        try:
            await move(item)
        except Refused as refusal:
            raise problem_at(item, str(refusal)) from refusal
        await self._engine.settle()

    async def _write(self, service: Callable[..., T], *arguments: Any) -> T:
        return await self._engine.write(lambda tx: service(tx, _ACTOR, *arguments))

    async def _event(self, item: Source) -> None:
        check_size(item.value)
        await self._engine.receive([parse_event(item.value, _ACTOR.workspace_id, CATALOG)])

    async def _events(self, item: Source) -> None:
        await self._engine.receive(parse_batch(item.value, _ACTOR.workspace_id, CATALOG))

    def _after(self, item: Source) -> int:
        try:
            return parse_duration(item.value).after(self._clock.instant, "UTC")
        except ValueError as error:
            raise Invalid(str(error)) from error

    async def _advance(self, item: Source) -> None:
        end = self._after(item)
        while self._engine.next_at is not None and self._engine.next_at <= end:
            self._clock.instant = max(self._clock.instant, self._engine.next_at)
            await self._engine.settle()
        self._clock.instant = end

    async def _downtime(self, item: Source) -> None:
        await self._restart(self._after(item) - self._clock.instant)

    async def _restart(self, milliseconds: int) -> None:
        await self._engine.close()
        self._clock.instant += milliseconds
        self._engine = self._open()

    async def _save(self, item: Source) -> str:
        source = item
        if isinstance(item.value, str):
            if item.file is None:  # it came from a caller, who may not read this machine's files
                raise problem_at(item, "a scenario that is not a file cannot name one; give the document itself")
            source = read_file(Path(item.file).parent / item.value)
        plan = compile_document(source, CATALOG)
        await self._write(lifecycle.apply, self._engine.services, source, plan)
        return plan.name

    async def _apply(self, item: Source) -> None:
        await self._switch(Source(await self._save(item)), on=True)

    async def _switch(self, name: Source, on: bool) -> None:
        await self._write(lifecycle.switch, self._engine.services, str(name.value), on)

    async def _contact(self, item: Source) -> None:
        fields = {"account_id" if name == "accountId" else name: value for name, value in _object(item).items()}
        is_suppressed = fields.pop("suppressed", False)
        await self._write(subjects.upsert_contact, fields)
        if is_suppressed:
            await self._moves["suppression"](Source({"email": fields.get("email")}))

    async def _record(self, item: Source, kind: str | None = None) -> None:
        fields = dict(_object(item))
        await self._write(arrivals.take, kind or str(fields.pop("kind", None)), [fields])

    async def _feature_item(self, handler: str, item: Source) -> None:
        await self._write(resolve(handler), self._engine.services, _object(item))

    async def _connections(self, item: Source) -> None:
        for name in item.value or ():
            settings = dict(_object(item.at(name)))
            kind = str(settings.pop("kind", None))
            await self._write(connections.save, self._engine.services.keyring, CATALOG, name, kind, settings)
            if simulated := CATALOG.connections[kind].simulated:
                self._http.usual_bodies |= resolve(simulated)(settings)

    def _add_owner(self, tx: Transaction, actor: Actor) -> None:
        """So that `notify_staff` has someone to write to. No password matches this one."""
        tx.insert([Person(actor.workspace_id, "owner", "owner@example.com", None, "owner", None, "-", tx.now)])

    def _report(self, tx: Transaction) -> Report:
        listed = runs.runs(tx, _ACTOR, Paging(_EVERYTHING), Filters(), None).data
        details = [runs.detail(tx, _ACTOR, CATALOG, run.id, _EVERYTHING) for run in reversed(listed)]
        decided = decisions.decisions(tx, _ACTOR, Paging(_EVERYTHING), Filters(), None).data[::-1]
        return Report(*loads_stored(dumps([self._effects, details, decided])))


def _add_test_billing(tx: Transaction, actor: Actor, services: Services) -> None:
    """So that an automation that charges can be tried. A live connection that the scenario names comes first."""
    if not connections.of_kinds(tx, actor.workspace_id, (SANDBOX,)):
        connections.save(tx, actor, services.keyring, CATALOG, SANDBOX, SANDBOX, {})


def _object(item: Source) -> dict[str, Any]:
    if not isinstance(item.value, dict):
        raise Invalid("This must be an object.")
    return item.value
