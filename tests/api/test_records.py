import pytest


async def test_changes_merge_and_each_real_one_keeps_a_revision(world):
    for change in (
        {"properties": {"a": 1, "b": 2}},
        {"first_name": "Ana", "properties": {"a": None}},
        {"first_name": "Ana"},
    ):
        contact = await world.api("POST", "/contacts", {"email": "Ana@example.com", **change})
    assert (contact["version"], contact["properties"], contact["first_name"]) == (2, {"b": 2}, "Ana")
    revisions = await world.listed("/contacts/ana@example.com/revisions")
    assert [revision["data"]["properties"] for revision in revisions] == [{"a": 1, "b": 2}, {"b": 2}]


async def test_a_contact_with_only_a_phone_can_gain_an_email(world):
    await world.send(phone="+1 (415) 555-0134")
    await world.api("POST", "/contacts", {"phone": "+14155550134", "email": "ana@example.com"})
    await world.send(phone="+1 415 555 0134")
    await world.api("POST", "/contacts", {"phone": "+14155550134", "email": "ben@example.com"})
    assert [contact["email"] for contact in await world.listed("/contacts")] == ["ana@example.com", "ben@example.com"]


async def test_an_address_belongs_to_one_contact(world):
    await world.api("POST", "/contacts", {"id": "c1", "email": "ana@example.com"})
    refusal = await world.api("POST", "/contacts", {"id": "c2", "email": "ana@example.com"}, expect=409)
    assert "'c1'" in refusal["detail"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"email": None}, "needs an 'email' or a 'phone'"),
        ({"timezone": "Europe/Berlinn"}, "Europe/Berlin"),
        ({"firstname": "Ana"}, "first_name"),
        ({"unsubscribed": "yes"}, "true or false"),
        ({"billing": True}, "account_id"),
    ],
)
async def test_a_bad_contact_is_refused_and_not_stored(world, fields, cause):
    assert cause in (await world.api("POST", "/contacts", {"email": "ana@example.com", **fields}, expect=422))["detail"]
    assert await world.listed("/contacts") == []
