"""Whom the server answers, and how the command refuses."""

import json
import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from starlette.responses import PlainTextResponse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from latentia.app.guard import Guard
from latentia.data.limits import MAX_FILE_BYTES

FOREIGN = [
    {"Origin": "https://example.org"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Host": "example.org"},
]


def ask(address, path="", method="GET", body=None, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=60)
    connection.request(method, parts.path + path, body, headers)
    response = connection.getresponse()
    connection.close()
    return response


def websocket(address, **options):
    return connect(address.replace("http", "ws", 1) + "websocket/", proxy=None, **options)


def without_token(address):
    return f"http://{urlsplit(address).netloc}/"


@pytest.fixture(scope="module")
def routes(server):
    """The addresses that a live tab uploads to and downloads from."""
    with websocket(server.address) as tab:
        tab.send(json.dumps({"method": "init", "data": {"tab": ""}}))
        files = [[{"name": "a.csv", "size": 1, "type": ""}]]
        tab.send(json.dumps({"method": "uploadInit", "args": files, "tag": 1}))
        answer = next(one["response"] for one in map(json.loads, tab) if "response" in one)
        upload = answer["value"]["uploadUrl"]
        download = upload.partition("upload/")[0] + "dynamic_route/files?name=scores.csv"
        yield {"upload": upload, "download": download}


def test_only_the_page_itself_is_answered(server, routes):
    own = without_token(server.address).rstrip("/")
    requests = [("", "GET"), ("static/app.js", "GET")]
    requests += [(routes["upload"], "POST"), (routes["download"], "GET")]

    for path, method in requests:
        for headers in FOREIGN:
            assert ask(server.address, path, method, **headers).status == 403
        assert ask(without_token(server.address), path, method).status == 403
        assert ask(server.address[:-2] + "/", path, method).status == 403

    page = ask(server.address, Origin=own)
    assert (page.status, page.getheader("Set-Cookie")) == (200, None)
    assert "default-src 'none'" in page.getheader("Content-Security-Policy")
    assert ask(server.address, routes["download"]).status == 404  # this tab has no results


def test_the_websocket_needs_the_token_the_host_and_the_origin(server):
    parts = urlsplit(server.address)
    rebound = server.address.replace(parts.hostname, "example.org")
    with socket.create_connection((parts.hostname, parts.port)) as ours:
        attempts = [
            (without_token(server.address), {}),
            (rebound, {"sock": ours}),
            *((server.address, {"origin": headers["Origin"]}) for headers in FOREIGN[:3]),
        ]
        for address, options in attempts:
            with pytest.raises(InvalidStatus, match="403"), websocket(address, **options):
                pass


@pytest.mark.parametrize(
    "headers", [{"Content-Length": str(MAX_FILE_BYTES + 1)}, {"Transfer-Encoding": "chunked"}]
)
def test_an_upload_over_the_limit_is_refused_before_it_is_sent(server, routes, headers):
    assert ask(server.address, routes["upload"], "POST", **headers).status == 413
    assert server.stored() == []


def test_the_server_listens_on_loopback_alone(server):
    import psutil

    sockets = psutil.Process(server.process.pid).net_connections()

    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"]


def test_the_address_given_to_the_browser_works_once():
    guard, sent = Guard(PlainTextResponse("page"), 8000), []

    async def send(message):
        sent.append(message)

    for _ in range(2):
        path, headers = urlsplit(guard.invitation).path, [(b"host", b"127.0.0.1:8000")]
        with pytest.raises(StopIteration):
            guard({"type": "http", "path": path, "headers": headers}, None, send).send(None)

    assert [message["status"] for message in sent[::2]] == [307, 403]
    assert (b"location", guard.address.encode()) in sent[0]["headers"]
    assert guard.token not in guard.invitation


def test_a_port_in_use_is_one_message(latentia):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert latentia(f"app --port {port}").refusal.startswith(f"Port {port} is in use")
    assert "65535" in latentia("app --port 70000").refusal
    assert "整数" in latentia("app --port http --lang zh").refusal


def test_a_wrong_or_malformed_key_gets_an_empty_project_of_its_own(server):
    keys = set()
    for sent in ["unknown", "unknown", ["a"], {"a": 1}, 7]:
        with websocket(server.address) as tab:
            shown = {"tab": sent, ".clientdata_output_screen_hidden": False}
            tab.send(json.dumps({"method": "init", "data": shown}))
            answers = (one.get("values", {}) for one in map(json.loads, tab))
            screen = next(one["screen"]["html"] for one in answers if one.get("screen"))
        assert 'class="welcome"' in screen
        keys.add(re.search('data-tab="(.+?)"', screen)[1])

    assert len(keys - {"unknown"}) == 5
