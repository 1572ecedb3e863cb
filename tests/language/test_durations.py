from decimal import Decimal

import pytest

from ensue.language.durations import Duration, parse_duration
from ensue.language.instants import check_zone, format_instant, parse_instant


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("3 DAYS", Duration(days=3)),
        ("1.5 hours", Duration(milliseconds=5_400_000)),
        ("1 day, 2 hours and 1s", Duration(days=1, milliseconds=7_201_000)),
        ("1h30m0s", Duration(milliseconds=5_400_000)),
        ("1.5d", Duration(days=1, milliseconds=43_200_000)),
        ("0 seconds", Duration()),
        ("10 years", Duration(months=120)),
        ({"duration": 2, "unit": "quarters"}, Duration(months=6)),
        ({"duration": Decimal("0.5"), "unit": "years"}, Duration(months=6)),
    ],
)
def test_parse(written, expected):
    assert parse_duration(written) == expected


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (30, "needs a unit"),
        ("30", "needs a unit"),
        ("-1 day", "negative"),
        ("soon", "not a duration"),
        ("3 dyas", "Did you mean 'days'"),
        ("1.5 months", "part of a month"),
        ("10 years 1 day", "10 years"),
        ({"duration": 10**400, "unit": "seconds"}, "10 years"),
        ({"duration": True, "unit": "days"}, "must be a number"),
        ({"duration": float("nan"), "unit": "days"}, "must be a number"),
        ({"duration": 1, "units": "days"}, "Did you mean 'unit'"),
        (None, "a duration is"),
    ],
)
def test_refusal(written, message):
    with pytest.raises(ValueError, match=message):
        parse_duration(written)


@pytest.mark.parametrize(
    ("start", "duration", "end"),
    [
        ("2027-03-27T09:00:00+01:00", "1 day", "2027-03-28T09:00:00+02:00"),
        ("2027-03-27T09:00:00+01:00", "24 hours", "2027-03-28T10:00:00+02:00"),
        ("2027-03-27T02:30:00+01:00", "1 day", "2027-03-28T03:30:00+02:00"),
        ("2027-10-30T02:30:00+02:00", "1 day", "2027-10-31T02:30:00+02:00"),
        ("2027-10-31T02:30:00+01:00", "0 days", "2027-10-31T02:30:00+01:00"),
        ("2028-01-31T00:30:00.5+01:00", "1 month", "2028-02-29T00:30:00.5+01:00"),
    ],
)
def test_days_follow_the_calendar_and_hours_do_not(start, duration, end):
    assert parse_duration(duration).after(parse_instant(start), "Europe/Paris") == parse_instant(end)


def test_instants():
    assert format_instant(parse_instant("2027-03-01T10:00:00+01:00")) == "2027-03-01T09:00:00Z"
    assert format_instant(120) == "1970-01-01T00:00:00.120Z"
    for text in ("2027-03-01T09:00:00", "2027-02-30T09:00:00Z", "0001-01-01T00:00:00+01:00", 5):
        with pytest.raises(ValueError, match="is not a"):
            parse_instant(text)


@pytest.mark.parametrize("name", ["america/new_york", "America/NewYork", "New York"])
def test_a_wrong_zone_gets_the_nearest_spelling(name):
    with pytest.raises(ValueError, match="Did you mean 'America/New_York'"):
        check_zone(name)
