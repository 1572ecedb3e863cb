import pytest

from ensue.language.instants import parse_instant
from tests.features.billing.support import get, invoice, put
from tests.support.steps import call, trigger

EXPIRING = trigger("estimate.expiring", days_before=2)


async def at(world, instant, *, down=False):
    seconds = f"{(parse_instant(instant) - world.clock.instant) // 1000} seconds"
    await (world.restart(downtime=seconds) if down else world.advance(seconds))
    await world.engine.settle()


async def estimate(world, expires, zone="UTC", *steps):
    await put(world, "location", "shop", timezone=zone)
    await world.api("POST", "/contacts", {"email": "ana@example.com", "timezone": "Pacific/Auckland"})
    await world.apply(*(steps or (EXPIRING, call("nudge"))))
    await put(world, "estimate", "e1", email="ana@example.com", locationId="shop", status="sent", expiresAt=expires)


@pytest.mark.parametrize(
    ("zone", "expires", "fires"),
    [
        ("America/New_York", "2027-03-15T17:00", "03-13T22:00:00"),  # 47 hours before, across spring's change
        ("America/New_York", "2027-11-08T17:00", "11-06T21:00:00"),  # 49 hours before
        ("America/New_York", "2027-03-16T02:30", "03-14T07:30:00"),  # a time that is skipped: after the gap
        ("America/New_York", "2027-11-09T01:30", "11-07T05:30:00"),  # a time that repeats: once
        ("Asia/Kolkata", "2027-03-10T18:45:00Z", "03-08T18:45:00"),  # 00:15 there, so on its 9th
        ("Australia/Lord_Howe", "2027-04-05T12:00", "04-03T01:00:00"),  # a change of half an hour
    ],
)
async def test_an_estimate_expires_by_the_calendar_and_clock_of_its_location(world, zone, expires, fires):
    await estimate(world, expires, zone)
    await world.advance("1 year")
    assert (world.times, (await get(world, "estimate", "e1"))["status"]) == ([fires], "expired")
    assert len(await world.listed("/events", name="estimate.expired")) == 1


@pytest.mark.parametrize(
    ("back", "times"), [("2027-03-08T18:29:59Z", ["03-08T18:29:59"]), ("2027-03-08T18:30:00Z", [])]
)
async def test_a_late_sweep_catches_it_only_on_the_target_day(world, back, times):
    await estimate(world, "2027-03-10T17:00", "Asia/Kolkata")
    await at(world, back, down=True)
    await world.advance("5 days")
    assert world.times == times


async def test_a_moved_expiry_is_a_new_occurrence_and_a_repeat_is_not(world):
    await estimate(world, "2027-03-05T12:00:00Z")
    await at(world, "2027-03-03T13:00:00Z")
    await put(world, "estimate", "e1", expiresAt="2027-03-05T13:00:00+01:00", title="the same instant")
    await put(world, "estimate", "e1", expiresAt="2027-03-09T12:00:00Z")
    await at(world, "2027-03-08T00:00:00Z")
    await put(world, "estimate", "e1", expiresAt="2027-03-20T12:00:00Z")
    await put(world, "estimate", "e1", status="approved")
    await world.advance("1 month")
    assert world.times == ["03-03T12:00:00", "03-07T12:00:00"]


async def test_each_trigger_hears_its_own_day_and_a_changed_zone_moves_it(world):
    await estimate(world, "2027-03-10T12:00")
    await world.apply(trigger("estimate.expiring", days_before=5), call("early"), name="early")
    await put(world, "location", "shop", timezone="Asia/Tokyo")
    await world.advance("1 month")
    assert list(zip(world.calls, world.times, strict=True)) == [
        ("early", "03-05T03:00:00"),
        ("nudge", "03-08T03:00:00"),
    ]
    assert await world.outcomes() == ["started", "started"]


async def test_invoices_fall_due_and_overdue_at_the_customers_midnight(world):
    triggers = [trigger("invoice.due", "soon", days_before=3), trigger("invoice.due", "today")]
    await world.apply(*triggers, trigger("invoice.overdue", "late", days_after=2), call("remind"))
    await put(
        world,
        "invoice",
        "inv",
        email="ana@example.com",
        status="issued",
        amount=5,
        currency="CAD",
        dueDate="2027-03-15",
    )
    await world.api("POST", "/contacts", {"email": "ana@example.com", "timezone": "America/St_Johns"})
    await at(world, "2027-03-16T00:00:00Z")
    await at(world, "2027-03-25T00:00:00Z", down=True)
    await put(world, "invoice", "inv", dueDate="2027-03-20")  # every day for this date is over
    await put(world, "invoice", "inv", dueDate="2027-03-26")
    await at(world, "2027-03-27T00:00:00Z")
    await put(world, "invoice", "inv", status="paid")
    await world.advance("1 week")
    assert world.times == ["03-12T03:30:00", "03-15T02:30:00", "03-25T00:00:00", "03-26T02:30:00"]
    names = [event["name"] for event in await world.listed("/events")]
    assert (names[:2], names[-2:]) == (
        ["invoice_status_updated", "invoice.sent"],
        ["invoice_status_updated", "invoice.paid"],
    )


async def test_a_new_trigger_starts_nothing_for_days_that_are_past_but_offers_them(world):
    for day in (20, 22, 23):
        await put(world, "invoice", f"i{day}", **invoice(dueDate=f"2027-02-{day}"))
    await world.apply(trigger("invoice.overdue", days_after=7), call("remind", {"id": "{{invoice.id}}"}))
    await world.advance("1 day")
    assert await world.api("POST", "/automations/flow/backlog") == {"count": 2}
    await world.engine.settle()
    assert sorted(body["id"] for body in world.bodies) == ["i20", "i22", "i23"]


async def test_a_changed_zone_does_not_bring_a_reminder_again(world):
    await estimate(world, "2027-03-10T12:00")
    await at(world, "2027-03-08T13:00:00Z")
    await put(world, "location", "shop", timezone="America/Chicago")
    await world.advance("1 week")
    assert world.times == ["03-08T12:00:00"]
