import subprocess
import sys

import pytest

from ensue.catalog.outcomes import Fault
from ensue.outbound.transports import HttpResponse, raise_for_status

NOW_MS = 1_700_000_000_000  # Tue, 14 Nov 2023 22:13:20 GMT
DAY_MS = 86_400_000


def fault_for(status, headers=None):
    with pytest.raises(Fault) as caught:
        raise_for_status(HttpResponse(status, headers or {}, b""), NOW_MS)
    return caught.value


@pytest.mark.parametrize("status", [200, 204, 299])
def test_2xx_passes(status):
    raise_for_status(HttpResponse(status, {}, b""), NOW_MS)


@pytest.mark.parametrize(
    ("kind", "statuses"),
    [("passing", [429, 500, 503, 599]), ("unauthorized", [401]), ("permanent", [101, 302, 400, 403, 408, 410, 600])],
)
def test_kind_follows_status(kind, statuses):
    for status in statuses:
        fault = fault_for(status)
        assert (fault.kind, fault.status) == (kind, status)


def test_a_redirect_says_it_was_not_followed():
    assert "not followed" in fault_for(301).message


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (" 120 ", 120_000),
        ("0", 0),
        pytest.param("9" * 5000, DAY_MS, id="huge"),
        ("Tue, 14 Nov 2023 22:14:20 GMT", 60_000),
        ("Tue Nov 14 22:14:20 2023", 60_000),
        ("Tue, 14 Nov 2023 22:00:00 GMT", 0),
        ("Fri, 31 Dec 9999 23:59:59 GMT", DAY_MS),
        *[(garbage, None) for garbage in ["", "soon", "-5", "nan", "²", "Tue, 99 Nov 2023 22:14:20 GMT"]],
    ],
)
def test_retry_after(header, expected):
    assert fault_for(429, {"retry-after": header}).retry_after == expected


def test_light_modules_load_no_client_library():
    modules = ", ".join(f"ensue.outbound.{name}" for name in ["transports", "smtp_url", "guard", "signing", "mime"])
    check = f"import sys, {modules}; assert not {{'aiohttp', 'aiosmtplib'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
