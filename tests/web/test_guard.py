"""By real HTTP, to the test's own server. A foreign name is only ever a header's value."""

import json
import re

import psutil
import pytest
from web.pages import plans, rows, served


@pytest.fixture
def client():
    with served(plans()) as client:
        yield client


def judgment(client):
    return json.dumps({"rater": "ana", "ticket": client.pair()["ticket"], "draft": {"winner": "a"}})


def test_it_listens_on_loopback_alone(client):
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert [each.ip for each in listening if each.port == client.port] == ["127.0.0.1"]


def test_nothing_is_read_or_written_without_the_token(client):
    body = judgment(client)
    for root in ("/", f"/{'0' * 32}/", client.root[:-2] + "/", client.root[:-1] + "0/", "/%ff/"):
        for path, sent in [("", None), ("static/base.css", None), ("judgment", body)]:
            answer = client.request(root + path, sent)
            assert (answer.status, client.root.encode() in answer.body) == (403, False)
    assert rows() == []
    assert client.request("judgment", body).status == 200
    assert len(rows()) == 1


def test_another_host_or_origin_is_refused_even_with_the_token(client):
    body, port = judgment(client), client.port
    hosts = [f"site.invalid:{port}", "localhost.site.invalid", "127.0.0.1@site.invalid", ""]
    origins = ["http://site.invalid", "null", f"http://127.0.0.1:{port + 1}", "http://127.0.0.1"]
    rebound = {"Host": "site.invalid", "Origin": "http://site.invalid"}
    for headers in [*({"Host": h} for h in hosts), *({"Origin": o} for o in origins), rebound]:
        assert client.request("", **headers).status == 403, headers
        assert client.request("judgment", body, **headers).status == 403, headers
    assert client.request("judgment", body, **{"Content-Type": "text/plain"}).status == 415
    assert rows() == []


def test_a_tunnel_may_have_another_port(client):
    for host in ("localhost:9000", "127.0.0.1:9000", "[::1]:9000"):
        body = judgment(client)
        assert client.request("judgment", body, Host=host, Origin=f"http://{host}").status == 200
    assert len(rows()) == 3
    assert client.request(client.root[:-1]).headers["location"] == client.root


def test_no_answer_may_be_cached_framed_or_run_foreign_script(client):
    for path in ("", "static/collect/page.js", "absent", "/"):
        headers = client.request(path).headers
        policy = headers["content-security-policy"]
        assert re.search("default-src 'none'.*frame-ancestors 'none'", policy)
        assert not re.search(r"unsafe|\*|http|data:", policy)
        assert headers.get_all("cache-control") == ["no-store"]
        assert headers["referrer-policy"] == "no-referrer"
        assert headers["x-content-type-options"] == "nosniff"
    assert client.request("static/../guard.py").status == 404


def test_a_large_or_malformed_request_stores_nothing(client):
    pair = client.pair()
    assert client.request("judgment", b" " * (256 * 1024 + 1)).status == 413
    assert client.request("judgment", iter([b" " * 1024] * 256 + [b" "])).status == 413
    for body in (b"", b"[" * 100_000, b'{"rater": "\xff"}', b'{"rater": "\\ud800"}', b'{"x": 1}'):
        assert client.request("judgment", body).status == 400
    faults = [{"a": {"focus": 6}}, {"b": {"charm": 3}}, {"a": {"focus": True}}]
    for draft in [*faults, {"winner": "c"}, {"winner": None}, {"reason": "x" * 10_001}]:
        assert client.send("judgment", pair, **{"winner": "a"} | draft) == 400
    for name in (" ", "x" * 81, "\x1b[2J"):
        assert client.send("judgment", pair, name, winner="a") == 400
    assert rows() == []
