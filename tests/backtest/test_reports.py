import pytest

from ensue.core.errors import Invalid
from tests.support.steps import call, delay, mail, step, trigger

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def totals(report):
    return {kind: (n["live"], n["draft"]) for kind, n in report["totals"].items() if any(n.values())}


async def test_it_says_who_is_treated_differently_and_what_it_assumed(world, replay):
    await world.apply(trigger(condition="amount > 100"), call("a", {"n": 1}), delay("d", "1 day"), mail("m"))
    await world.send("go", {"amount": 500}, email="ana@example.com")
    await world.send("go", {"amount": 80}, email="bo@example.com")
    await world.advance("5 days")
    await world.api("POST", "/suppressions", {"email": "ana@example.com"})  # too late to stop either mail
    await world.send("go", {"amount": 60}, email="cy@example.com")

    report = await replay(trigger(condition="amount > 50"), call("a", {"n": 2}), delay("d", "3 days"), mail("m"))
    assert totals(report) == {"runs": (1, 3), "emails": (1, 2), "other_calls": (1, 3)}
    assert (report["still_waiting"], report["customers_affected"]) == ({"live": 0, "draft": 1}, 3)
    ana = [(d["step"], d["other_content"], d["seconds_later"]) for d in report["customers"][0]["differences"]]
    assert ana == [("m", False, 2 * 86400), ("a", True, 0)]
    assert [(each["step"], each["live"], each["draft"]) for each in report["assumptions"]] == [("a", 0, 3), ("m", 0, 1)]
    assert world.calls == ["a"]


async def test_a_once_per_key_from_before_the_period_still_counts(world, replay):
    await world.apply(trigger(once_per="order"), call("a"))
    await world.send("go", {"order": 1})
    await world.advance("10 days")
    await world.send_together(*({"name": "go", "payload": {"order": n}} for n in (1, 2)))
    decided = (await replay(since="5d"))["decisions"]
    assert {outcome: count["draft"] for outcome, count in decided.items()} == {"already_handled": 1, "started": 1}


async def test_a_new_days_before_is_worked_out_from_the_records(world, replay):
    await world.apply(trigger("invoice.due", days_before=1), call("a"))
    for name in ("paid", "late"):
        owed = {"accountId": name, "amount": 5, "currency": "USD", "status": "issued", "dueDate": "2027-03-11"}
        await world.api("PUT", f"/records/invoice/{name}", owed)
    await world.advance("7 days")
    await world.api("PUT", "/records/invoice/paid", {"status": "paid"})
    await world.advance("7 days")
    for since in ("90d", "12d"):
        assert totals(await replay(trigger("invoice.due", days_before=5), call("a"), since=since))["runs"] == (1, 2)


async def test_it_says_what_it_cannot_know(world, replay):
    report = await replay(trigger("contact.created"), mail("m"), since="1 year")
    assert report["live_version"] is None
    assert "past retention" in report["unknowns"][0] and "and none does" in report["unknowns"][1]


async def test_no_secret_reaches_the_scratch_data(world, replay):
    settings = {"base_url": "https://api.example.com", "token": "the-token"}
    await world.api("PUT", "/connections/api", {"kind": "http", "settings": settings})
    await world.send()
    assert totals(await replay(trigger(), step("a", "http_request", {"url": "/a", "connection": "api"})))[
        "other_calls"
    ] == (
        0,
        1,
    )
    with world.engine.services.database.read() as tx:
        sealed = tx.connection.exec_driver_sql("SELECT sealed FROM connections").scalar_one()
    stored = b"".join(file.read_bytes() for file in replay.folder.iterdir())
    assert sealed.encode() not in stored and b"the-token" not in stored


async def test_a_file_is_read_in_any_order_and_as_people_save_it(world, replay):
    await world.api("POST", "/contacts", {"email": "zoë@example.com", "first_name": "Zoë"})
    lines = [
        '{"name": "left", "email": "bo@example.com", "timestamp": 1767348000000},',
        "",
        '{"name": "go", "id": "1", "email": "zoë@example.com", "at": "2026-01-05 09:00"}',
        '{"name": "go", "id": "1", "email": "zoë@example.com", "at": "2026-01-05 09:00"}',
        '{"name": "go", "email": "bo@example.com", "time": "2026-01-01T09:00:00Z"}',
    ]
    steps = trigger(), delay("d", "2 days"), mail("m", text="{{contact.first_name}}")
    report = await replay(*steps, exit_on=[{"event_name": "left"}], events="\r\n".join(lines).encode("utf-8-sig"))
    assert (report["events"], report["since"]) == (3, "2026-01-01T09:00:00Z")
    assert totals(report) == {"runs": (0, 2), "emails": (0, 1)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "is empty"),
        (b'[\n  {\n    "name": "go"\n  }\n]', "line 2 takes several lines"),
        ('{"name": "go", "at": "2026-01-01"}'.encode("utf-16"), "line 1: .*Save the file as UTF-8"),
    ],
)
async def test_a_file_of_another_form_is_refused(replay, content, cause):
    with pytest.raises(Invalid, match=cause):
        await replay(trigger(), call("a"), events=content)


async def test_bad_lines_are_named(replay):
    lines = b'{"name": "go"}\n{"name": "go", "at": 1767348000}\n{"name": \n{"nam": "go", "at": "2026-01-01"}\n"\xe9"'
    with pytest.raises(Invalid, match=r"(?s)line 1: .*no time.*line 3: .*line 4: .*'name'.*line 5: .*UTF-8"):
        await replay(trigger(), call("a"), events=lines)
