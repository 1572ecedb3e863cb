"""Each connector over HTTP, against its fake."""

import pytest

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import OVERLAP_MS, bare_domain
from ensue.connectors.hubspot import HubSpot
from ensue.connectors.salesforce import Salesforce, Session
from ensue.engine.clock import VirtualClock
from ensue.outbound.guard import AddressGuard
from ensue.outbound.http import GuardedHttp
from tests.support.fake_hubspot import SEARCH_CAP, FakeHubSpot
from tests.support.fake_salesforce import FakeSalesforce
from tests.support.receiver import Answer

only_hubspot = pytest.mark.parametrize("fake", [FakeHubSpot], indirect=True)
only_salesforce = pytest.mark.parametrize("fake", [FakeSalesforce], indirect=True)


@pytest.fixture(params=[FakeHubSpot, FakeSalesforce])
def fake(request):
    with request.param(VirtualClock(1_800_000_000_000)) as server:
        yield server


@pytest.fixture
async def connect(fake):
    http = GuardedHttp(AddressGuard(("127.0.0.1",)))

    def client(**more):
        settings = fake.connection(**more)["settings"]
        if isinstance(fake, FakeHubSpot):
            return HubSpot(http, fake.clock.now, settings)
        return Salesforce(http, fake.clock.now, settings, Session())

    yield client
    await http.close()


async def changed(crm, kind, since, between_pages=lambda: None):
    ids, position = [], None
    while True:
        page = await crm.changed_since(kind, since, (), position)
        ids += [record.id for record in page.records]
        if (position := page.following) is None:
            return ids
        between_pages()


async def fault_of(call):
    with pytest.raises(Fault) as raised:
        await call
    return raised.value


async def test_a_contact_is_created_found_changed_and_cleared(fake, connect):
    crm, company = connect(), fake.add("company")
    email, last = crm.words.email, crm.words.last_name
    created = await crm.create("contact", {email: "o'hara@example.com", last: "O'Hara\\"}, "key", company)
    assert [record.id for record in await crm.find("contact", email, "O'Hara@example.com", ())] == [created]
    assert [record.id for record in await crm.find("contact", last, "O'Hara\\", ())] == [created]
    assert await crm.find("contact", last, "x' OR LastName != '", ()) == []
    await crm.update("contact", created, {email: None})
    record = await crm.get("contact", created, [email, last])
    assert (record.fields, record.company_id) == ({email: None, last: "O'Hara\\"}, company)
    fake.remove("contact", created)
    assert await crm.get("contact", created, ()) is None
    assert (await fault_of(crm.update("contact", created, {last: "X"}))).status == 404


@pytest.mark.parametrize("kind", ["opportunity", "contact"])
async def test_changes_overlap_and_an_edit_between_pages_hides_none(fake, connect, kind):
    fake.add(kind)
    fake.clock.instant += 1000
    recent = [fake.add(kind) for _ in range(5)]
    fake.clock.instant += OVERLAP_MS
    fake.page_cap = 2
    assert await changed(connect(), kind, fake.clock.now(), lambda: fake.edit(kind, recent[0])) == recent


@only_hubspot
async def test_paging_passes_the_cap_on_results_with_one_timestamp(fake, connect):
    ids = [fake.add("opportunity") for _ in range(SEARCH_CAP + 1)]
    assert await changed(connect(), "opportunity", None) == ids


@pytest.mark.parametrize("has_key_field", [False, True])
async def test_a_create_whose_answer_was_lost_is_found(fake, connect, has_key_field):
    key_field = "ensue_key" if isinstance(fake, FakeHubSpot) else "Ensue_Key__c"
    crm = connect(key_field=key_field if has_key_field else None)
    values, tried_at = {crm.words.company_name: "Acme"}, fake.clock.now()
    await crm.create("company", values, "key-10")
    fake.lose_answers()
    assert (await fault_of(crm.create("company", values, "key-1"))).kind == "passing"
    assert await crm.find_created("company", values, "key-1", tried_at) == list(fake.records["company"])[1]
    if not has_key_field:
        assert (await fault_of(crm.find_created("company", values, "key-2", tried_at))).retry_after == crm.lag_ms
        fake.clock.instant += crm.lag_ms
    assert await crm.find_created("company", values, "key-2", tried_at) is None


@pytest.mark.parametrize(
    ("answer", "kind", "retry_after"),
    [
        (Answer(429, headers={"Retry-After": "7"}), "passing", 7000),
        (Answer(503, "<html>"), "passing", None),
        (Answer(403, [7]), "permanent", None),
        (Answer(200, "<html>"), "passing", None),
        (Answer(200, {"results": [{"id": None}], "records": [{"Id": None}]}), "passing", None),
        (
            Answer(200, {"results": [], "paging": {"next": {"after": "1"}}, "records": [], "done": False}),
            "passing",
            None,
        ),
    ],
)
async def test_refusals_and_odd_bodies_are_faults(fake, connect, answer, kind, retry_after):
    crm = connect()
    await crm.stages()
    fake.fail(answer)
    fault = await fault_of(crm.changed_since("opportunity", None, ()))
    assert (fault.kind, fault.retry_after) == (kind, retry_after)
    assert crm.title in fault.message


async def test_a_spent_quota_passes_and_wrong_credentials_do_not(fake, connect):
    fake.is_over_quota = True
    fault = await fault_of(connect().stages())
    assert (fault.kind, fault.retry_after) == ("passing", 3_600_000)
    assert (await fault_of(connect(token="wrong", client_secret="wrong").stages())).kind == "unauthorized"


async def test_an_error_that_quotes_the_secret_hides_it(fake, connect):
    secret = fake.token if isinstance(fake, FakeHubSpot) else fake.client_secret
    fake.fail(Answer(400, {"message": f"bad {secret}"}))
    assert (await fault_of(connect().stages())).message.endswith("bad [hidden]")


async def test_names_and_ids_that_could_change_a_request_are_refused(fake, connect):
    assert "not the API name" in (await fault_of(connect().changed_since("contact", None, ["Id FROM User"]))).message
    assert " id, which" in (await fault_of(connect().get("contact", "../search", ()))).message
    assert fake.requests == []


@only_salesforce
async def test_a_token_is_kept_until_it_is_refused(fake, connect):
    crm = connect()
    await crm.stages()
    await crm.stages()
    fake.tokens.clear()
    assert (await crm.stages())[0].label == "Prospecting"
    assert fake.sign_ins == 2


@only_salesforce
async def test_a_website_must_be_the_very_domain(fake, connect):
    ids = [fake.add("company", Website=site) for site in ("notacme.com", "https://www.Acme.com/x", "acme.com.au")]
    fake.page_cap = 1
    assert [record.id for record in await connect().companies_at("acme.com")] == [ids[1]]
    assert bare_domain("not a site") is None


def test_a_short_salesforce_id_gets_its_suffix():
    assert Salesforce.full_id("003RO0000035WQg") == "003RO0000035WQgYAM"
    assert Salesforce.full_id("00190000001pPvH") == "00190000001pPvHAAU"
