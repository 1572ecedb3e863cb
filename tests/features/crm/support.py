"""One way to speak to either fake, and to run a single step."""

import pytest

from ensue.language.jsoncodec import loads_stored
from ensue.store.tables import StoredEvent
from tests.support.fake_hubspot import FakeHubSpot
from tests.support.fake_salesforce import OWNER, FakeSalesforce
from tests.support.steps import step, trigger

HUBSPOT = {"name": "dealname", "stage": "dealstage", "amount": "amount", "next": "hs_next_step", "type": "dealtype"}
HUBSPOT |= {"owner": "hubspot_owner_id", "closes": "closedate", "site": "domain", "title": "name"}
SALESFORCE = {"name": "Name", "stage": "StageName", "amount": "Amount", "next": "NextStep", "type": "Type"}
SALESFORCE |= {"owner": "OwnerId", "closes": "CloseDate", "site": "Website", "title": "Name"}


def _on(*pairs):
    return pytest.mark.parametrize(("crm", "database_url"), pairs, indirect=True)


# Most of what is tested differs by vendor or by database, and little by both.
each_vendor = _on((FakeHubSpot, "sqlite"), (FakeSalesforce, "postgresql"))
only_hubspot, only_salesforce = _on((FakeHubSpot, "postgresql")), _on((FakeSalesforce, "sqlite"))


class Crm:
    def __init__(self, world, fake):
        self.world, self.fake, self.is_hubspot = world, fake, isinstance(fake, FakeHubSpot)
        self.words = HUBSPOT if self.is_hubspot else SALESFORCE
        self.sent, self.won, self.lost, self.owner = (
            ("contractsent", "closedwon", "closedlost", "7")
            if self.is_hubspot
            else ("Sent", "Closed Won", "Closed Lost", OWNER)
        )
        self.event = "hubspot_deal_changed" if self.is_hubspot else "salesforce_opportunity_changed"
        self._steps = 0

    async def connect(self, **settings):
        await self.world.api("PUT", "/connections/crm", self.fake.connection(**settings))
        await self.world.engine.settle()

    def deal(self, company=None, **fields):
        usual = {"name": "Big deal", "stage": self.sent, "closes": "2027-04-01"}
        pipeline = {"pipeline": "default"} if self.is_hubspot else {}
        return self.fake.add("opportunity", company, **pipeline | self._native(usual | fields))

    def company(self, site):
        return self.fake.add("company", **self._native({"site": site, "title": "Acme"}))

    def edit(self, deal, **fields):
        self.fake.edit("opportunity", deal, **self._native(fields))

    def held(self, deal, name):
        return self.fake.fields("opportunity", deal).get(self.words[name])

    async def events(self):
        rows = await self.world.engine.read(lambda tx: tx.fetch(StoredEvent, [(1,)]))
        return sorted((row for row in rows if row.name == self.event), key=lambda row: row.seq)

    async def changes(self, after="1 minute"):
        """The payloads of all change events, once a poll has had its turn."""
        await self.world.advance(after)
        return [loads_stored(row.payload) for row in await self.events()]

    async def put(self, record_kind, record_id, **fields):
        return await self.world.api("PUT", f"/records/{record_kind}/{record_id}", fields)

    async def get(self, record_kind, record_id):
        return await self.world.api("GET", f"/records/{record_kind}/{record_id}")

    async def start(self, action, **config):
        """Gives the automation's name. Nothing has run yet."""
        self._steps += 1
        name = f"step{self._steps}"
        await self.world.apply(trigger(name), step("act", action, config), name=name)
        await self.world.send(name, settle=False)
        return name

    async def result(self, name):
        await self.world.engine.settle()
        run = await self.world.run(automation=name)
        return run["steps"][-1]["outputs"] if run["status"] == "success" else run["error"] or run["status"]

    async def do(self, action, **config):
        """The step's outputs, else the run's error, else its status."""
        return await self.result(await self.start(action, **config))

    def _native(self, fields):
        as_held = (lambda value: value and str(value)) if self.is_hubspot else (lambda value: value)
        return {self.words.get(name, name): as_held(value) for name, value in fields.items()}
