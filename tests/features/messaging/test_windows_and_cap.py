import json

import pytest

from ensue.engine.upkeep import apply_retention
from ensue.features.messaging.windows import parse_window
from ensue.language.instants import format_instant, parse_instant
from tests.features.messaging.support import ANA, subjects
from tests.support.server import cluster, eventually
from tests.support.steps import mail, trigger

OFFICE = {"days": "weekdays", "from": "09:00", "to": "17:00"}
NIGHT = {"days": ["Fri"], "from": "22:00", "to": "06:00"}


async def times(world):
    return [message["at"][5:16] for message in await world.listed("/messages")]


@pytest.mark.parametrize(
    ("window", "now", "opening"),
    [
        (OFFICE, "03-01T09:00+01:00", "03-01T09:00+01:00"),
        (OFFICE, "03-01T17:00+01:00", "03-02T09:00+01:00"),
        (OFFICE, "03-27T12:00+01:00", "03-29T09:00+02:00"),
        (OFFICE, "10-30T12:00+02:00", "11-01T09:00+01:00"),
        (NIGHT, "03-06T05:59+01:00", "03-06T05:59+01:00"),
        (NIGHT, "03-05T05:00+01:00", "03-05T22:00+01:00"),
        (NIGHT, "03-06T22:00+01:00", "03-12T22:00+01:00"),
        ({"from": "02:30", "to": "05:00"}, "03-28T01:00+01:00", "03-28T03:30+02:00"),
        ({"days": "sun", "from": "02:00", "to": "03:00"}, "03-21T04:00+01:00", "04-04T02:00+02:00"),
        ({"from": "02:30", "to": "05:00"}, "10-31T01:00+02:00", "10-31T02:30+02:00"),
        ({"from": "02:30", "to": "05:00"}, "10-31T02:10+01:00", "10-31T02:30+01:00"),
    ],
)
def test_a_window_opens_by_the_wall_clock(window, now, opening):
    found = parse_window(window).opening(parse_instant(f"2027-{now}"), "Europe/Berlin")
    assert format_instant(found) == format_instant(parse_instant(f"2027-{opening}"))


@pytest.mark.parametrize(
    "window", [{"days": []}, {"days": ["mo"]}, {"from": 9}, {"to": "25:00"}, {"to": "00:00"}, {"until": "09:00"}]
)
def test_a_window_that_makes_no_sense_is_refused(window):
    with pytest.raises(ValueError, match=next(iter(window))):
        parse_window(window)


async def test_a_window_is_in_the_recipients_zone_else_the_locations_else_the_workspaces(world):
    await world.api("PUT", "/locations/ny", {"timezone": "America/New_York"})
    await world.api("POST", "/contacts", {**ANA, "timezone": "Asia/Seoul", "location_id": "ny"})
    await world.api("POST", "/contacts", {"email": "bo@example.com", "location_id": "ny"})
    await world.apply(trigger(), mail("hello", window=OFFICE))
    await world.advance("4 days 22 hours 40 minutes")  # Saturday 16:40 in Seoul
    for name in ("ana", "bo", "cy"):
        await world.send(email=f"{name}@example.com")
    await world.advance("3 days")
    assert await times(world) == ["03-08T00:00", "03-08T14:00", "03-08T09:00"]


async def test_the_cap_defers_across_automations_even_in_one_transaction(world):
    await world.api("PUT", "/frequency-cap", {"limit": 2, "per": "100 days"})
    for name in "abcde":
        await world.apply(trigger(), mail(name), name=name)
    await world.send(**ANA)
    await world.advance("95 days")
    await apply_retention(world.engine)
    await world.send(**ANA)
    assert await world.listed("/messages") == []
    await world.advance("105 days")
    assert sorted(await times(world)) == ["06-09T09:00"] * 2 + ["09-17T09:00"] * 2


async def test_the_cap_can_skip_and_counts_no_retry_failure_or_transactional_mail(world, smtp):
    await world.api("PUT", "/frequency-cap", {"limit": 2, "per": "1 day", "on_excess": "skip"})
    smtp.answer_data(554, 451, 451, 250)
    refused = mail("refused") | {"on_error": "continue"}
    await world.apply(trigger(), refused, mail("one"), mail("bill", transactional=True), mail("two"), mail("three"))
    await world.send(**ANA)
    await world.advance("1 hour")
    assert (subjects(smtp), (await world.step("three"))["outputs"]["reason"]) == (
        ["one", "bill", "two"],
        "frequency_cap",
    )
    await world.api("DELETE", "/frequency-cap")
    await world.send(**ANA)
    assert len(smtp.messages) == 8
    await world.api("PUT", "/frequency-cap", {"limit": 1, "per": "0 days"}, expect=422)


def test_the_cap_holds_between_processes(tmp_path, postgres_url, mailserver):
    settings = {"database_url": postgres_url, "smtp_url": mailserver.url}
    with cluster(tmp_path, ["serve", "serve"], **settings) as (one, two), one.client() as first, two.client() as second:
        first.request("PUT", "/frequency-cap", {"limit": 3, "per": "1 day", "on_excess": "skip"})
        first.request(
            "POST", "/automations", {"name": "flow", "steps": [trigger(), mail("hi", to=ANA["email"])]}, on=True
        )
        for client in (first, second) * 3:
            client.request("POST", "/events/batch", [{"name": "go"}] * 10)
        eventually(lambda: len(json.loads(one.get("/api/v1/runs?status=success&limit=100").text)["data"]) == 60)
    assert len(mailserver.messages) == 3
