"""Filling a data folder, by playing the last weeks on the virtual clock."""

import asyncio

from ensue.assembly.engine import build_engine
from ensue.core import people, sign_ins, workspaces
from ensue.core.access import Actor
from ensue.core.identity_tables import Person
from ensue.definition.source import Source
from ensue.engine.clock import Clock
from ensue.engine.engine import Engine
from ensue.outbound.transports import Transports
from ensue.settings import Settings
from ensue.simulate.sample.business import scenario
from ensue.simulate.sample.network import NoSmtp, SampleHttp
from ensue.simulate.simulation import Report, Simulation
from ensue.store.transaction import Transaction

_OWNER = "person_demo"


class _Filling(Simulation):
    def _add_owner(self, tx: Transaction, actor: Actor) -> None:
        workspaces.update_workspace(tx, actor, "Acme (demo)", None)
        tx.insert([Person(actor.workspace_id, _OWNER, "dana@acme.example", "Dana Demo", "owner", None, "-", tx.now)])

    def _report(self, tx: Transaction) -> Report:
        return Report([], [], [])


def filled_engine(settings: Settings) -> Engine:
    """An engine on the real clock, which goes on where the play ended."""
    http = SampleHttp()
    asyncio.run(_Filling(Source(scenario(Clock().now())), settings, http).play())
    return build_engine(settings, transports=Transports(http, NoSmtp()), durable=False)


def admit_owner(tx: Transaction) -> sign_ins.Admitted:
    return sign_ins.begin(tx, people.find(tx, Actor(workspaces.DEFAULT_WORKSPACE, "demo"), _OWNER))
