from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import ensue
from ensue.language.schedules import SCHEDULE_SCHEMA


def upcoming(schedule, zone="UTC", after="2027-06-10T12:00:00Z"):
    Draft202012Validator(SCHEDULE_SCHEMA).validate(schedule)
    return [f"{time:%Y-%m-%d %H:%M}" for time in islice(ensue.occurrences(schedule, zone, after), 2)]


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({"calendar": {"hour": 12}}, ["2027-06-11 12:00", "2027-06-12 12:00"]),
        ({"calendar": {"dayOfWeek": [1, 7], "comment": "x"}}, ["2027-06-13 00:00", "2027-06-14 00:00"]),
        ({"calendar": {"hour": {"start": 9, "end": 17, "step": 4}}}, ["2027-06-10 13:00", "2027-06-10 17:00"]),
        ({"calendar": {"month": 2, "dayOfMonth": 29, "dayOfWeek": 1}}, ["2044-02-29 00:00", "2072-02-29 00:00"]),
        ({"calendar": {"year": [{"start": 2030}], "month": 1, "dayOfMonth": 1}}, ["2030-01-01 00:00"]),
        ({"calendar": {"month": 2, "dayOfMonth": 30}}, []),
        ({"calendar": {"year": 2020}}, []),
        ({"interval": {"every": "8h", "offset": "30m"}}, ["2027-06-10 16:30", "2027-06-11 00:30"]),
        ({"interval": {"every": {"duration": 1, "unit": "quarters"}}}, ["2027-07-01 00:00", "2027-10-01 00:00"]),
        ({"interval": {"every": "2 years", "offset": "1 month 14 days"}}, ["2028-02-15 00:00", "2030-02-15 00:00"]),
    ],
)
def test_occurrences(schedule, expected):
    assert upcoming(schedule) == expected


def test_monthly_intervals_keep_local_time():
    schedule = {"interval": {"every": "1 month", "offset": "9 hours"}}
    assert upcoming(schedule, "Europe/London", "2027-09-20T00:00:00Z") == ["2027-10-01 08:00", "2027-11-01 09:00"]


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ("0 9 * * 1", "cron"),
        ({"cron": "0 9 * * 1"}, "cron"),
        ({}, "exactly one"),
        ({"calendar": {}, "interval": {"every": "1h"}}, "exactly one"),
        ({"calendar": {"hours": 9}}, "Did you mean 'hour'"),
        ({"calendar": {"dayOfWeek": 0}}, "calendar.dayOfWeek: .* 1 to 7"),
        ({"calendar": {"minute": [True]}}, "calendar.minute"),
        ({"calendar": {"hour": {"start": 22, "end": 2}}}, "before its start"),
        ({"interval": {}}, "interval.every"),
        ({"interval": {"every": 5}}, "interval.every: .*needs a unit"),
        ({"interval": {"every": "1h", "offset": "60m"}}, "shorter than"),
        ({"interval": {"every": "1 month", "offset": "1 month"}}, "shorter than"),
    ],
)
def test_a_bad_schedule_is_refused_at_the_call(schedule, message):
    with pytest.raises(ValueError, match=message):
        ensue.occurrences(schedule, "UTC", "2027-01-01T00:00:00Z")


def test_after_needs_a_zone():
    with pytest.raises(ValueError, match="time zone"):
        ensue.occurrences({"calendar": {}}, "UTC", datetime.min)  # noqa: DTZ901


CLOCK_CHANGES = [
    ("America/Chicago", "2028-03-12T08:00Z"),
    ("America/Chicago", "2028-11-05T07:00Z"),
    ("Australia/Lord_Howe", "2028-04-01T15:00Z"),
    ("Australia/Lord_Howe", "2028-09-30T15:30Z"),
    ("America/Havana", "2024-03-10T05:00Z"),
    ("America/Havana", "2024-11-03T05:00Z"),
    ("Antarctica/Troll", "2028-10-29T01:00Z"),
    ("Pacific/Apia", "2011-12-30T10:00Z"),
]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    change=st.sampled_from(CLOCK_CHANGES),
    hours=st.just(set(range(24))) | st.sets(st.sampled_from([0, 1, 2, 3, 23]), min_size=1),
    minutes=st.sets(st.sampled_from([0, 15, 29, 30, 45, 59]), min_size=1),
    lead=st.integers(-90, 200) | st.integers(0, 6000),
)
def test_clock_changes_agree_with_listing_every_local_time(change, hours, minutes, lead):
    zone, moment = ZoneInfo(change[0]), datetime.fromisoformat(change[1])
    after, until = moment - timedelta(minutes=lead), moment + timedelta(days=2)
    expected = set()
    for day in range(-6, 5):
        for hour in hours:
            for minute in minutes:
                local = (moment + timedelta(days=day)).replace(hour=hour, minute=minute, tzinfo=zone)
                first, second = local.astimezone(UTC), local.replace(fold=1).astimezone(UTC)
                expected |= {first, second} if len(hours) == 24 and second > first else {first}
    found = ensue.occurrences({"calendar": {"hour": list(hours), "minute": list(minutes)}}, change[0], after)
    assert list(takewhile(lambda time: time <= until, found)) == sorted(t for t in expected if after < t <= until)
