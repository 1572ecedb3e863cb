import csv
import io
import json

from ensue.core import access
from ensue.features.audience import suppressions
from ensue.features.audience.transfer import bulk, export, reader, sheet
from tests.support.world import KEY

WELCOME = (
    {"key": "new", "type": "trigger", "config": {"event_name": "contact.created"}},
    {"key": "wait", "type": "delay", "config": {"duration": "1 day"}},
)


async def upload(world, content, path="/contacts/import", expect=200, **query):
    response = await world.http.post(path, content=content, params=query)
    assert response.status_code == expect, response.text
    return response.json()


async def exported(world, **query):
    response = await world.http.get("/contacts/export", params=query)
    assert response.status_code == 200, response.text
    return response.text


async def stored(world, **query):
    lines = map(json.loads, (await exported(world, format="jsonl", **query)).splitlines())
    return {contact.get("email") or contact["phone"]: contact for contact in lines}


async def owner(world):

    return await world.engine.read(lambda tx: access.authenticate(tx, KEY))


def counts(report):
    return report["created"], report["updated"], report["unchanged"], report["rejected"]


async def test_an_import_merges_and_can_be_run_again(world):
    ann = {"email": "ann@example.com", "first_name": "Ann", "tags": ["old"], "properties": {"plan": "pro"}}
    await world.api("POST", "/contacts", ann)
    await world.api("POST", "/contacts", {"phone": "+14155550134"})
    content = (
        "email,phone,first name,tags,plan,zip\nANN@example.com,,,new,,02134\nbob@example.com,+14155550134,Bob\n"
        "cy@example.com,+14155550134\ncy@example.com,,Cy\n"
    )
    assert counts(await upload(world, content, segment="Spring")) == (1, 3, 0, 0)
    found = await stored(world, segment="Spring")
    assert found == await stored(world)
    assert found["ann@example.com"].items() >= {"first_name": "Ann", "tags": ["old", "new"]}.items()
    assert found["ann@example.com"]["properties"] == {"plan": "pro", "zip": "02134"}
    assert [contact["version"] for contact in found.values()] == [2, 2, 1]
    assert counts(await upload(world, content, segment="Spring")) == (0, 0, 4, 0)
    assert await stored(world) == found


async def test_rejected_rows_are_reported_and_their_opt_outs_still_count(world):
    report = await upload(
        world,
        'Email,Phone,Opt out,Note\nok@example.com,,,"two\nlines"\nnobody,,,\n,,,hello\n'
        "a@example.com,call me,yes,\nb@example.com,,yes,one,two\nc@example.com,,no,\nC@example.com,,maybe,\n",
    )
    assert counts(report) == (1, 0, 0, 6)
    assert [(row["line"], row["column"], row["value"]) for row in report["rejections"]] == [
        (4, "Email", "nobody"),
        (5, None, "hello"),
        (6, "Phone", "call me"),
        (7, None, "two"),
        (8, None, "c@example.com"),
        (9, "Opt out", "maybe"),
    ]
    found = {email: contact.get("unsubscribed") for email, contact in (await stored(world)).items()}
    assert found == {"ok@example.com": None, "a@example.com": True, "b@example.com": True}


async def test_no_opt_out_is_undone(world):
    actor, keyring = await owner(world), world.engine.services.keyring
    await world.api("POST", "/contacts", {"email": "a@example.com", "unsubscribed": True})
    await world.engine.write(lambda tx: suppressions.add(tx, actor, keyring, "erased@example.com", "unsubscribe"))
    rows = "a@example.com,yes\nerased@example.com,yes\nb@example.com,no\nb@example.com,yes\n"
    assert (await upload(world, "email,subscribed\n" + rows))["opt_outs_kept"] == 3
    await world.api("POST", "/contacts/bulk", [{"email": "a@example.com", "unsubscribed": None}])
    assert [contact["unsubscribed"] for contact in (await stored(world)).values()] == [True] * 3


async def test_automations_start_only_when_asked_and_after_every_opt_out(world, monkeypatch):
    monkeypatch.setattr(reader, "MAX_BATCH_ROWS", 1)
    await world.apply(*WELCOME)
    await upload(world, "email\nquiet@example.com\n")
    await world.engine.settle()
    assert await world.statuses() == []
    await upload(world, "email,unsubscribed\na@example.com,no\nb@example.com,\na@example.com,yes\n", trigger=True)
    await world.engine.settle()
    assert len(await world.statuses()) == len(await world.statuses(contact="b@example.com")) == 1
    assert all(row["data"]["unsubscribed"] for row in await world.listed("/contacts/a@example.com/revisions"))


async def test_a_preview_stores_nothing(world):
    preview = await upload(world, "Who\na@example.com\n", "/contacts/import/preview", map="Who=email")
    assert preview["columns"] == [{"heading": "Who", "target": "email"}]
    assert preview["rows"] == [{"line": 2, "contact": {"email": "a@example.com"}}]
    assert await stored(world) == {}


async def test_a_file_that_is_broken_further_down_adds_no_subscriber(world, monkeypatch):
    monkeypatch.setattr(reader, "MAX_BATCH_ROWS", 1)
    await upload(world, 'email\na@example.com\nb@example.com\n"c@example.com\n', expect=422)
    assert await stored(world) == {}


async def test_limits_and_bad_requests_are_refused(world, monkeypatch):
    async def without_length():
        yield b"x" * 11

    monkeypatch.setattr(sheet, "MAX_FILE_BYTES", 10)
    await upload(world, b"x" * 11, expect=413)
    await upload(world, without_length(), expect=413)
    await world.api("POST", "/contacts/bulk", [{}] * 1001, expect=413)
    await world.api("POST", "/contacts/bulk", {}, expect=422)
    await world.api("GET", "/contacts/export", segment="none", expect=404)


async def test_a_bad_row_does_not_stop_its_batch(world):
    actor, a = await owner(world), {"email": "a@example.com"}
    large = {"email": "b@example.com", "unsubscribed": True, "properties": {"note": "x" * 1_000_001}}
    rows = [5, a | {"nme": 1}, a | {"tags": "x"}, a | {"timezone": "Mars"}, a | {"segments": ["seg_0"]}, large, a]
    result = await world.engine.write(lambda tx: bulk.upsert_many(tx, actor, world.engine.services, rows))
    assert [row.field for row in result.rejected] == [None, "nme", "tags", "timezone", "segments", None]
    assert result.created == 1
    assert (await stored(world))["b@example.com"]["unsubscribed"] is True


async def test_an_export_has_no_formula_and_imports_as_the_same_contacts(world, monkeypatch):
    monkeypatch.setattr(export, "PAGE_ROWS", 2)
    properties = {"=sum": "=1+1", "status": "@x", "zip": "02134", "seats": -5, "vip": True, "address": {"a": [1]}}
    properties |= {"quoted": "'=1", "padded": "\t=1 ", "split": "a;=1", " odd": "", "note": 'a,"b"\r\nc'}
    contacts = [
        {"phone": "+14155550134", "id": "mine"},
        {"email": "-a@example.com", "phone": "+14155550134", "id": "other", "first_name": "+Ann"},
        {"email": "b@example.com", "tags": ["-x", "a,b"], "unsubscribed": True, "properties": properties},
        {"email": "c@example.com", "timezone": "Asia/Seoul", "segments": ["=A", "B"], "properties": {"seats": "5"}},
    ]
    assert (await world.api("POST", "/contacts/bulk", contacts))["created"] == 4
    before, text = await stored(world), await exported(world)
    cells = [part for row in csv.reader(io.StringIO(text, newline="")) for cell in row for part in cell.split(";")]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert counts(await upload(world, text)) == (0, 0, 4, 0)
    for contact in before.values():
        await world.api("DELETE", f"/contacts/{contact['id']}")
    assert counts(await upload(world, text)) == (4, 0, 0, 0)
    assert await stored(world) == before
