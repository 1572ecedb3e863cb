import asyncio
import gzip
import socket
import traceback
import tracemalloc
from base64 import b64encode

import pytest

from ensue.catalog.outcomes import Fault
from ensue.outbound.guard import AddressGuard
from ensue.outbound.http import GuardedHttp
from ensue.outbound.http_url import parse_http_url
from ensue.outbound.transports import MAX_BODY_BYTES, HttpRequest, Unanswered
from tests.outbound.closing import closing
from tests.support.receiver import DROP, Answer, Drop, Receiver

PASSWORD = "hunter2"


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
async def http():
    async with closing(GuardedHttp(AddressGuard(["127.0.0.1"]))) as http:
        yield http


def post(url, headers=None, **options):
    return HttpRequest("POST", url, headers or {}, b'{"a":1}', **options)


async def fault_of(http, request):
    with pytest.raises(Fault) as caught:
        await http.request(request)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    return caught.value


def with_login(url):
    return url.replace("://", f"://user:{PASSWORD}@")


async def test_round_trip(http, receiver):
    receiver.answer("/hook", Answer(201, {"ok": True}, {"X-Id": "7"}), 503)
    response = await http.request(post(receiver.url + "/hook?a=1", {"X-Name": "Zoë"}))
    assert (response.status, response.body, response.cut) == (201, b'{"ok": true}', False)
    assert response.headers["x-id"] == "7"
    [seen] = receiver.wait_for(1)
    assert (seen.method, seen.path, seen.query, seen.json) == ("POST", "/hook", "a=1", {"a": 1})
    assert seen.headers["x-name"] == "Zoë"
    assert [(await http.request(post(receiver.url + "/hook"))).status for _ in range(2)] == [503, 503]
    assert len({request.client_port for request in receiver.requests}) == 1


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 204), ("delete", 304)])
async def test_answers_without_a_body(http, receiver, method, status):
    receiver.answer("/", status)
    response = await http.request(HttpRequest(method, receiver.url, {}))
    assert (response.status, response.body) == (status, b"")


async def test_the_pool_has_no_limit(http, receiver):
    receiver.hold()
    calls = asyncio.gather(*(http.request(post(receiver.url)) for _ in range(150)))
    await receiver.until(150)
    receiver.release()
    assert {response.status for response in await calls} == {200}


async def test_no_redirects_cookies_or_proxies(http, receiver, monkeypatch, closed_port):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setenv("no_proxy", "")
    receiver.answer("/", Answer(302, headers={"Location": "/next", "Set-Cookie": "a=1"}))
    for _ in range(2):
        assert (await http.request(post(f"http://localhost:{receiver.port}"))).status == 302
    assert [(seen.path, seen.headers.get("cookie")) for seen in receiver.requests] == [("/", None)] * 2


@pytest.mark.parametrize(
    ("typed", "path", "query"),
    [
        ("/a/%2E%2E/b%2Fc?x=%26%2b+", "/a/%2E%2E/b%2Fc", "x=%26%2b+"),
        ("/a b/ü%2F?q=é f#part", "/a%20b/%C3%BC%2F", "q=%C3%A9%20f"),
        ("/100%?a[]=%zz", "/100%25", "a[]=%25zz"),
        ("?a=1", "/", "a=1"),
    ],
)
async def test_urls_keep_their_meaning(http, receiver, typed, path, query):
    await http.request(post(receiver.url + typed))
    assert (receiver.requests[0].path, receiver.requests[0].query) == (path, query)


def test_international_hosts_and_default_ports():
    origin, url = parse_http_url("HTTPS://Bücher.example/a")
    assert (origin.address, url.host_port_subcomponent) == ("xn--bcher-kva.example:443", "xn--bcher-kva.example")


async def test_credentials_in_the_url_become_basic_authorization(http, receiver):
    await http.request(post(receiver.url.replace("://", "://a%40b:p%2F€@")))
    assert receiver.requests[0].headers["authorization"] == "Basic " + b64encode("a@b:p/€".encode()).decode()


@pytest.mark.parametrize("size", [MAX_BODY_BYTES, MAX_BODY_BYTES + 1, MAX_BODY_BYTES * 20])
async def test_long_bodies_are_cut(http, receiver, size):
    receiver.answer("/", Answer(body=b"x" * size), Answer(body="next"))
    response = await http.request(post(receiver.url))
    assert (len(response.body), response.cut) == (MAX_BODY_BYTES, size > MAX_BODY_BYTES)
    assert (await http.request(post(receiver.url))).body == b"next"


async def test_a_compressed_body_is_not_unpacked_beyond_the_cut(http, receiver):
    receiver.answer("/", Answer(body=gzip.compress(bytes(50_000_000)), headers={"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        response = await http.request(post(receiver.url))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (response.body, response.cut) == (bytes(MAX_BODY_BYTES), True)
    assert peak < 10_000_000


async def test_repeated_and_undecodable_headers(http, receiver):
    receiver.answer("/", Drop(after=b"HTTP/1.1 200 OK\r\nX-A: 1\r\nx-a: \xff\r\nContent-Length: 0\r\n\r\n"))
    assert (await http.request(post(receiver.url))).headers["x-a"] == "1, \ufffd"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (DROP, "dropped"),
        (Drop(after=b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"), "broke off"),
        (Drop(after=b"220 hello\r\n\r\n"), "not valid HTTP"),
        (Answer(body="plain text", headers={"Content-Encoding": "gzip"}), "The answer from"),
    ],
)
async def test_a_broken_answer_is_passing(http, receiver, answer, cause):
    receiver.answer("/", answer)
    fault = await fault_of(http, post(with_login(receiver.url)))
    assert (fault.kind, type(fault), len(receiver.requests)) == ("passing", Unanswered, 1)
    assert cause in fault.message


async def test_a_timeout_is_passing(http, receiver):
    receiver.hold()
    fault = await fault_of(http, post(with_login(receiver.url), timeout=0.01))
    assert fault.kind == "passing"
    assert "Timed out" in fault.message


async def test_no_connection_is_passing(http, closed_port):
    fault = await fault_of(http, post(with_login(f"http://127.0.0.1:{closed_port}")))
    assert (fault.kind, type(fault)) == ("passing", Fault)
    assert fault.message == f"Could not connect to 127.0.0.1:{closed_port}: connection refused"


async def test_an_unknown_name_is_passing(http, monkeypatch):
    def fail(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    fault = await fault_of(http, post("http://nowhere.invalid"))
    assert fault.kind == "passing"
    assert "could not be resolved" in fault.message


async def test_certificates_are_verified(http, server_tls, client_tls):
    with Receiver(tls=server_tls) as receiver:
        assert "certificate is not trusted" in (await fault_of(http, post(receiver.url))).message
        async with closing(GuardedHttp(AddressGuard(["127.0.0.1"]), tls_context=client_tls)) as trusting:
            assert (await trusting.request(post(receiver.url))).status == 200


@pytest.mark.parametrize(
    "url",
    ["", "a/b", "ftp://a", "http://", "http://a b", "http://a:x", "http://a:99999", "http://[::1", "http://a/\nb"],
)
def test_a_bad_url_is_permanent(url):
    with pytest.raises(Fault) as caught:
        parse_http_url(with_login(url))
    assert caught.value.kind == "permanent"
    assert PASSWORD not in caught.value.message


async def test_a_bad_request_is_permanent_and_unsent(http, receiver):
    for request in [
        post(receiver.url, {"X-A": f"{PASSWORD}\r\nX-B: 1"}),
        post(receiver.url, {f"X-A: {PASSWORD}": ""}),
        post(receiver.url, {"Content-Length": "1"}),
        post(with_login(receiver.url), {"Authorization": "Bearer x"}),
        post(receiver.url, timeout=0),
        HttpRequest("GET /", receiver.url, {}),
    ]:
        assert (await fault_of(http, request)).kind == "permanent"
    assert receiver.requests == []


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "[::ffff:127.0.0.1]"]
)
async def test_loopback_is_refused_however_it_is_spelt(receiver, host):
    async with closing(GuardedHttp(AddressGuard([]))) as http:
        fault = await fault_of(http, post(f"http://{host}:{receiver.port}"))
    assert (fault.kind, receiver.requests) == ("permanent", [])
    assert "ENSUE_ALLOW_HOSTS" in fault.message


async def test_an_allowed_name_does_not_admit_other_requests_to_its_address(receiver, monkeypatch):
    resolve_to(monkeypatch, receiver.port)
    async with closing(GuardedHttp(AddressGuard(["crm.test"]))) as http:
        allowed, by_name, by_address = await asyncio.gather(
            *(http.request(post(f"http://{host}:{receiver.port}")) for host in ["crm.test", "other.test", "127.0.0.1"]),
            return_exceptions=True,
        )
    assert (allowed.status, by_name.kind, by_address.kind) == (200, "permanent", "permanent")
    assert "other.test" in by_name.message


async def test_a_name_with_refused_and_admitted_addresses(receiver, closed_port, monkeypatch):
    guard = AddressGuard([f"127.0.0.1:{receiver.port}", f"127.0.0.1:{closed_port}"])
    with Receiver() as refused:
        async with closing(GuardedHttp(guard)) as http:
            resolve_to(monkeypatch, refused.port, receiver.port)
            assert (await http.request(post("http://up.test"))).status == 200
            resolve_to(monkeypatch, refused.port, closed_port)
            assert (await fault_of(http, post("http://down.test"))).kind == "passing"
        assert refused.requests == []


def resolve_to(monkeypatch, *ports):
    """Make every name lead to these loopback ports, which stand in for a name's several addresses."""
    addresses = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port)) for port in ports]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: addresses)
