"""Classification only: nothing here opens a connection."""

import re
from ipaddress import IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensue.catalog.outcomes import Fault
from ensue.outbound.guard import AddressGuard, internal_kind


def admits(entry, host, address, port):
    try:
        AddressGuard([entry]).check(host, address, port)
    except Fault:
        return False
    return True


@pytest.mark.parametrize(
    ("kind", "addresses"),
    [
        ("loopback", "127.0.0.1 127.255.0.9 ::1"),
        ("private", "10.1.2.3 172.31.255.255 192.168.0.1 fd00::1"),
        ("link-local", "169.254.1.1 fe80::1 fe80::1%eth0"),
        ("carrier-grade NAT", "100.64.0.0 100.127.255.255"),
        ("multicast", "224.0.0.1 ff02::1"),
        ("unspecified", "0.0.0.0 ::"),
        ("reserved", "0.1.2.3 192.0.0.8 198.18.0.1 255.255.255.255 ::127.0.0.1 ::ffff:0:a00:1 64:ff9b:1::1 2001::1"),
        (None, "8.8.8.8 172.32.0.0 100.128.0.0 2606:4700::1111 64:ff9b::808:808"),
    ],
)
def test_kinds(kind, addresses):
    for address in addresses.split():
        assert internal_kind(ip_address(address)) == kind, address


@given(st.ip_addresses(v=4))
def test_a_wrapped_address_is_judged_as_the_one_inside(address):
    six_to_four = IPv6Address(0x2002 << 112 | int(address) << 80 | 1)
    for wrapped in [IPv6Address(f"::ffff:{address}"), IPv6Address(f"64:ff9b::{address}"), six_to_four]:
        assert internal_kind(wrapped) == internal_kind(address)


@pytest.mark.parametrize(
    ("entry", "host", "address", "port", "expected"),
    [
        ("", "example.com", "8.8.8.8", 443, True),
        (" CRM.internal. ", "crm.internal", "10.0.0.5", 80, True),
        ("crm.internal", "other.internal", "10.0.0.5", 80, False),
        ("crm.internal", "10.0.0.5", "10.0.0.5", 80, False),
        ("crm.internal:8080", "crm.internal", "10.0.0.5", 8080, True),
        ("crm.internal:8080", "crm.internal", "10.0.0.5", 80, False),
        ("bücher.internal", "xn--bcher-kva.internal", "10.0.0.5", 80, True),
        ("127.0.0.1", "localhost", "127.0.0.1", 80, True),
        ("127.0.0.1", "localhost", "::1", 80, False),
        ("127.0.0.1", "localhost", "::ffff:127.0.0.1", 80, True),
        ("10.0.0.0/8", "a", "10.9.9.9", 80, True),
        ("10.0.0.0/8:443", "a", "10.9.9.9", 80, False),
        ("::1", "a", "::1", 80, True),
        ("[::1]:80", "a", "::1", 80, True),
        ("[::1]:80", "a", "::1", 81, False),
        ("fd00::/8:443", "a", "fd00::7", 443, True),
        ("[fd00::/8]:443", "a", "fd00::7", 443, True),
    ],
)
def test_allow_list(entry, host, address, port, expected):
    assert admits(entry, host, address, port) is expected


@pytest.mark.parametrize(
    "entry",
    ["http://a", "*", "a b", "a:0", "a:70000", "a:x", ":80", "10.0.0", "300.1.1.1", "10.0.0.0/33", "10.0.0.5/8"],
)
def test_a_bad_entry_is_named(entry):
    with pytest.raises(ValueError, match=re.escape(repr(entry))):
        AddressGuard(["fine.example", entry])
