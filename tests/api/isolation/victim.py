"""The first workspace, and its location "north", with one of every kind of id. All their content holds the marker."""

from functools import partial

from sqlalchemy import select

from ensue.core import ledger, links
from ensue.core.access import Actor
from ensue.store.schema import metadata
from tests.support.steps import RECEIVER, mail, step, trigger, wait

MARKER = "xq7private"
EMAIL, PHONE = "ann@north.example.com", "+14155550123"
NOTE = {"properties": {"note": MARKER}}
_SAMPLES = {"currency": "USD", "rating": 5, "accountId": "north-account", "contactId": "north-contact"}
_SAMPLES |= {"phone": PHONE, "from": PHONE, "to": PHONE}


def sample(field, known):
    """A valid value for a declared field."""
    by_type = {"integer": 1, "number": 1, "decimal": "1", "boolean": True, "object": {}, "array": []}
    plain = field.choices[0] if field.choices else (by_type | {"duration": "1 day"}).get(field.type, "word")
    return known.get(field.name, "2027-06-01" if field.name.endswith(("At", "Date")) else plain)


async def fill(world, hub, force):
    """Gives the ids, each under the word that stands before it in a URL."""
    ids = {"locations": ["north"], "accounts": ["north-account"], "contacts": ["north-contact", EMAIL, PHONE]}
    await world.api("PUT", "/locations/north", {"name": MARKER})
    await world.api("PUT", "/locations/south", {"name": "South"})
    await world.api("PUT", "/accounts/north-account", {"name": MARKER, "location_id": "north"})
    ann = {"id": "north-contact", "email": EMAIL, "phone": PHONE, "first_name": MARKER, "location_id": "north"}
    await world.api("POST", "/contacts", ann | {"account_id": "north-account", "billing": True})
    await _records(world, ids)
    await _settings(world, ids, hub, force)
    await _automations(world, ids)
    return ids


def _put(kind, fields, tx):
    ledger.put(tx, Actor(1, "test", is_quiet=True), kind, f"north-{kind}", fields)


async def _records(world, ids):
    ids["records"] = []
    for kind in world.catalog.records.values():
        names = {field.name for field in kind.fields}
        fields = {f.name: sample(f, _SAMPLES) for f in kind.fields if f.required or f.name == "accountId"}
        fields |= {"contactId": "north-contact"} if "contactId" in names else {}
        fields |= dict.fromkeys(names & {"number", "name", "title", "body", "description", "text"}, MARKER)
        fields |= {"status": "overdue", "dueDate": "2027-02-01"} if kind.name == "invoice" else {}
        fields |= NOTE if "properties" in names else {}
        # Not through the API, which refuses the kinds that only Ensue writes.
        await world.engine.write(partial(_put, kind.name, fields))
        ids["records"].append(f"north-{kind.name}")
        ids[f"{kind.name}s"] = [f"north-{kind.name}"]


async def _settings(world, ids, hub, force):
    async def create(path, body):
        made = await world.api("POST", path, body)
        ids.setdefault(path.rpartition("/")[2], []).append(made["id"])
        return made

    await create("/segments", {"name": MARKER})
    await world.api("PUT", f"/segments/{ids['segments'][0]}/contacts/north-contact")
    await create("/topics", {"name": MARKER})
    await create("/suppressions", {"email": f"{MARKER}@example.com"})
    await create("/keys", {"name": MARKER, "role": "viewer"})
    await world.api("POST", "/people", {"email": f"{MARKER}@example.com", "role": "viewer"})
    ids["people"] = [person["id"] for person in await world.listed("/people")]
    await create("/templates", {"name": MARKER, "from": "a@example.com", "subject": MARKER, "text": MARKER})
    await world.api("POST", f"/templates/{ids['templates'][0]}/publish")
    await create("http://ensue/resend/domains", {"name": f"{MARKER}.example.com"})
    await create("http://ensue/resend/contact-properties", {"key": "plan", "type": "string", "fallback_value": MARKER})
    await create("http://ensue/resend/events", {"name": "declared", "schema": {MARKER: "string"}})
    await create(
        "http://ensue/resend/emails", {"from": "a@example.com", "to": EMAIL, "subject": MARKER, "text": MARKER}
    )
    await world.api("PUT", "/lookups/their-table/their-key", {"value": MARKER})
    await world.http.put("/mappings/their-mapping", content=f"source,target\na,{MARKER}\n")
    twilio = {"account_sid": "AC1", "auth_token": MARKER, "from": "+14155550100", "location": "north"}
    connections = {
        "their-api": {"kind": "http", "settings": {"base_url": f"{RECEIVER}/{MARKER}", "token": MARKER}},
        "their-number": {"kind": "twilio", "settings": twilio | {"base_url": f"{RECEIVER}/{MARKER}"}},
        "their-hub": hub.connection(every="1 day"),
        "their-force": force.connection(every="1 day"),
    }
    for name, connection in connections.items():
        await world.api("PUT", f"/connections/{name}", connection)
    await world.api("PUT", "/syncs/their-sync", {"left": "their-hub", "right": "their-force"})
    ids |= {"connections": list(connections), "syncs": ["their-sync"], "mappings": ["their-mapping"]}
    ids |= {"lookups": ["their-table"], "entries": ["their-key"], "buckets": ["their-bucket"]}
    ids["audiences"] = ids["segments"]


async def _automations(world, ids):
    await world.apply(mail("tell", subject=MARKER, to=EMAIL), name="their-subroutine", outputs={"said": MARKER})
    await world.apply(
        trigger("theirs"),
        step("keep", "collector_add", {"bucket": "their-bucket", "item": MARKER}),
        step("sub", "call", {"automation": "their-subroutine", "latch": "shared", "latch_scope": "workspace"}),
        wait("ask", "answer", match="ticket"),
        name="their-general",
    )
    await world.apply(
        trigger("theirs"),
        step("hook", "trigger", {"webhook": {}}),
        mail("tell", subject=MARKER),
        step("ask", "wait_for_approval", {"title": MARKER}),
        name="their-flow",
        location="north",
        exit_on=[{"event_name": "answer", "match": "ticket"}],
    )
    await world.send("theirs", {"note": MARKER, "ticket": "word"}, id="their-event", contact_id="north-contact")
    automations = await world.listed("/automations")
    ids["automations"] = [each[name] for each in automations for name in ("name", "id")]
    ids["runs"] = [run["id"] for run in await world.listed("/runs")]
    ids["messages"] = ids.get("messages", []) + [message["id"] for message in await world.listed("/messages")]
    ids["events"].append("their-event")
    [hook] = [t["url"] for t in (await world.api("GET", "/automations/their-flow/triggers"))["data"] if t["url"]]
    ids["tokens"] = [hook.rpartition("/")[2]]
    keyring = world.engine.services.keyring
    ids["tokens"].append(links.sign(keyring, "answer", 1, ids["runs"][0], "ask", ""))


async def dump(world):
    """Every row of the first workspace, as its table's name and its columns."""

    def read(tx):
        for table in metadata.tables.values():
            column = table.c.id if table.name == "workspaces" else table.c.get("workspace_id")
            for row in tx.execute(select(table).where(column == 1)).mappings() if column is not None else ():
                yield table.name, tuple(row.items())

    return await world.engine.read(lambda tx: set(read(tx)))
